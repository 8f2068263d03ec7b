"""Print the accuracy of the default settings on a folder of public data sets."""

from benchmarks import datasets
from benchmarks.harness import chosen


def main() -> None:
    print("| measure | figure |\n|---|---|")
    for dataset, args in chosen(datasets, __doc__):
        for name, figure in dataset.scores(args.data):
            print(f"| {name} | {figure:.4g} |", flush=True)


if __name__ == "__main__":
    main()
