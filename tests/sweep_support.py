"""What the tests of sweeps share."""

import sqlite3
from contextlib import closing

QUICK = ("--grid", "paper", "--budget-ms", 1, "--confirm", 1)
ACTIONS = 26

SUM = """\
float x[999], sum;
void init(void) { for (int i = 0; i < 999; i++) x[i] = i; }
void loop(void) { float s = 0; for (int i = 0; i < 999; i++) s += x[i]; sum = s; }
"""
# No action changes its code, so it takes no time to sweep.
CHAIN = """\
volatile int x[300];
void loop(void) {{ for (int i = 1; i < 300; i++) x[i] = x[i - 1] + {}; }}
"""


def query(path, sql, *parameters):
    with closing(sqlite3.connect(path)) as database, database:
        return database.execute(sql, parameters).fetchall()


def scores(evaluation, group="all"):
    [found] = [each for each in evaluation["groups"] if each["name"] == group]
    return {policy["name"]: policy for policy in found["policies"]}
