"""Reads the JSON of `dwell tree` by path."""


def tree_paths(trace, *options):
    """The rows of the tree, each under its path: "main/parse/next"."""
    paths, rows = {0: ""}, {}
    for row in trace.json("tree", *options)["rows"]:
        paths[row["id"]] = f"{paths[row['parent']]}/{row['name']}"
        rows[paths[row["id"]][1:]] = row
    return rows


def tree_calls(trace, *options):
    return {path: row["calls"] for path, row in tree_paths(trace, *options).items()
            if row["calls"] is not None}
