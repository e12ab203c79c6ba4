"""The lesson of the wing scene. docs/wing.md describes it."""

from vrflow.scenes.wing.lesson import Record, WingLesson

LOGIC, ATTEMPT = WingLesson, Record
