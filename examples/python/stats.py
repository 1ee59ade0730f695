"""Prints the mean of its arguments."""

import sys


def mean(numbers):
    return sum(numbers) / len(numbers)


if __name__ == "__main__":
    print(mean([float(text) for text in sys.argv[1:]]))
