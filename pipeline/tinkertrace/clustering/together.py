"""Lets the work on several feature sets advance at once, so that their k-means problems can be solved in step."""

from collections import defaultdict
from collections.abc import Generator, Iterable, Iterator
from itertools import islice
from typing import Any, TypeVar

from tinkertrace.clustering.kmeans import Problem, Solution, genetic_kmeans

# The students of all works that are held at once. It bounds the memory.
STUDENTS_AT_ONCE = 3200

T = TypeVar("T")
# Work that yields each problem as it comes up, and is sent its solution.
Solving = Generator[Problem, Solution, T]


def together(works: Iterable[Solving[T]], students: int) -> Iterator[T]:
    """The result of each work, on so many `students`. It is what the work would give alone."""
    works = iter(works)
    while chunk := list(islice(works, max(STUDENTS_AT_ONCE // students, 1))):
        results: dict[int, T] = {}
        answers: dict[int, Any] = dict.fromkeys(range(len(chunk)))
        while answers:
            alike: dict[object, dict[int, Problem]] = defaultdict(dict)
            for place, answer in answers.items():
                try:
                    problem = chunk[place].send(answer)
                    alike[len(problem.gram), problem.ks, problem.effort][place] = problem
                except StopIteration as done:
                    results[place] = done.value
            answers = {}
            for problems in alike.values():
                answers.update(zip(problems, genetic_kmeans(list(problems.values())), strict=True))
        yield from (results[place] for place in range(len(chunk)))
