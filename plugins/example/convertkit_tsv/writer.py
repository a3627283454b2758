import csv
import io

import numpy as np

from convertkit import GaussianCloud
from convertkit.plugin import Context, Sink
from convertkit.runtime import blocks
from convertkit_tsv.columns import column_names


def write(cloud: GaussianCloud, sink: Sink, context: Context) -> None:
    fields = column_names(3 * cloud.sh_rest.shape[2])
    names = [name for group in fields.values() for name in group]
    extras = [name for name, column in cloud.extras.items() if column.dtype.kind in "biuf"]
    for name in sorted(cloud.extras.keys() - extras):
        context.report.add("dropped", "extras", f"the column {name}, which is not numeric")
    # The quote keeps a spreadsheet from running a column's name as a formula.
    titles = ["'" + name if name.startswith(tuple("=+-@")) else name for name in extras]
    layout = [f"%.{context.options['digits']}g"] * len(names) + ["%.17g"] * len(extras)

    with io.TextIOWrapper(sink.open(), "utf-8", newline="") as file:
        csv.writer(file, delimiter="\t", lineterminator="\n").writerow(names + titles)
        for rows in blocks(len(cloud)):
            block = cloud[rows]
            groups = [getattr(block, field).reshape(len(block), -1) for field in fields]
            table = np.column_stack(groups + [block.extras[name] for name in extras])
            np.savetxt(file, table, layout, "\t")
