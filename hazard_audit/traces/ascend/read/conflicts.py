"""ResourceConflictRatio.csv, which msprof writes when it profiles on hardware."""

from hazard_audit.common.errors import UserError
from hazard_audit.traces.ascend.model import BankConflicts
from hazard_audit.traces.spreadsheet import Column, parse_sheet

# Atlas inference chips use the `aic_` prefix. The Ascend 950 counts by load and store unit instead of by bank.
_BANK = ("aiv_vec_bank_cflt_ratio", "aic_vec_bank_cflt_ratio", "aiv_vec_ldu_cflt_ratio")
_BANK_GROUP = ("aiv_vec_bankgroup_cflt_ratio", "aic_vec_bankgroup_cflt_ratio", "aiv_vec_stu_cflt_ratio")
COLUMNS: list[Column] = [_BANK, _BANK_GROUP]


def parse_conflicts(text: str, name: object) -> list[BankConflicts]:
    """The blocks that ran vector code. A cube block's cells are `NA`."""
    sheet = parse_sheet(text, name, COLUMNS)
    if not sheet.rows:
        raise UserError(f"{name}: no rows under the header")
    blocks = []
    for row in sheet.rows:
        row.integer("block_id")  # refuses a row of totals
        shares = [row.number(column) for column in COLUMNS]
        for column, share in zip(COLUMNS, shares, strict=True):
            if share is not None and not 0 <= share <= 1:
                raise row.error(column, "is not a fraction from 0 to 1")
        if shares != [None, None]:
            block = f"block {row.text('block_id')} {row.text('sub_block_id')}".strip()
            blocks.append(BankConflicts(block, round(sum(filter(None, shares)), 9)))
    return blocks
