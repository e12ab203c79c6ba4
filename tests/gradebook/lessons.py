"""Attempts at the wake lesson, kept as a server keeps them."""

import csv
import io
from datetime import UTC, datetime

from vrflow.scenes.attempts import Attempts
from vrflow.scenes.cylinder.lesson import Record
from vrflow.server.stored_archive import StoredArchive


class Lessons:
    def __init__(self):
        self.archive = StoredArchive("cylinder")
        self.gradebook, self.attempts = self.archive.gradebook, Attempts(self.archive, Record)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.archive.close()

    def keep(self, person, name, points=(25, 25, 25, 25), second=0, **options):
        record = Record(
            datetime.fromtimestamp(1.8e9 + second, UTC), name, list(points), ["close"] * len(points)
        )
        return self.attempts.keep(record, record.page(), [person], **options)

    def rows(self):
        return self.attempts.table("results").rows[1:]

    def exported(self, *columns):
        lines = csv.DictReader(io.StringIO(self.attempts.csv().decode("utf-8-sig")))
        return [tuple(line[column] for column in columns) for line in lines]

    def page(self, row):
        return self.archive.read(row.documents[0].blob.hash).decode()
