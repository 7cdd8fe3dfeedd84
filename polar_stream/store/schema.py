"""The tables. A `sealed` column is encrypted with the secret; no other holds an account id or a post's words."""

from sqlalchemy import BigInteger, Column, Float, Integer, LargeBinary, MetaData, Table, Text

metadata = MetaData()
_Serial = BigInteger().with_variant(Integer, "sqlite")  # SQLite makes the row id of exactly INTEGER

store = Table(  # one row
    "store",
    metadata,
    Column("format", Integer, nullable=False),
    Column("secret_check", Text, nullable=False),
    Column("setup", LargeBinary, nullable=False),
    Column("arrivals", LargeBinary, nullable=False),
)
reference = Table(  # one row
    "reference",
    metadata,
    Column("version", Integer, nullable=False),
    Column("definition", LargeBinary, nullable=False),
)
axes = Table(
    "axes",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("name", Text, nullable=False, unique=True),
    Column("version", Integer, nullable=False),
    Column("definition", LargeBinary, nullable=False),
    sqlite_autoincrement=True,  # authors' tracks are keyed by the id, so one is never used again
)
standings = Table(  # apart from the axes, whose large rows would be written anew with every batch
    "standings",
    metadata,
    Column("axis", Integer, primary_key=True),
    Column("standing", LargeBinary, nullable=False),
)
authors = Table(
    "authors",
    metadata,
    Column("token", Text, primary_key=True),
    Column("sealed", LargeBinary, nullable=False),
)
communities = Table(
    "communities",
    metadata,
    Column("key", _Serial, primary_key=True, autoincrement=False),
    Column("sealed", LargeBinary, nullable=False),
)
seen = Table("seen", metadata, Column("key", _Serial, primary_key=True, autoincrement=False))
positions = Table(
    "positions",
    metadata,
    Column("partition", Text, primary_key=True),
    Column("offset", BigInteger, nullable=False),  # the next one to read
)
alerts = Table(
    "alerts",
    metadata,
    Column("number", _Serial, primary_key=True),
    Column("id", Text, nullable=False, unique=True),
    Column("token", Text, nullable=False, index=True),
    Column("axis", Text, nullable=False),
    Column("status", Text, nullable=False),
    Column("sealed", LargeBinary, nullable=False),
)
outbox = Table(
    "outbox",
    metadata,
    Column("number", _Serial, primary_key=True),
    Column("sealed", LargeBinary, nullable=False),
    sqlite_autoincrement=True,
)
dead_letters = Table(
    "dead_letters",
    metadata,
    Column("number", _Serial, primary_key=True),
    Column("received", Float, nullable=False),
    Column("place", Text, nullable=False),
    Column("reason", Text, nullable=False),
    Column("sealed", LargeBinary, nullable=False),
)
