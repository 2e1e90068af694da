"""`kmd validate --fix`: repair the findings that have one right answer."""
