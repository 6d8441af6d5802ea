"""Further questions about a study, each put to the layout that `compare` uses.

Each takes the arguments of `compare` that describe the design: `outcome`, `factors`, `case`,
`cluster`, `placebos`, `by`, `outcome_range`, `control` and `within`. With one factor,
`group="race", reference="White"` is short for `factors={"race": "White"}`.
"""
