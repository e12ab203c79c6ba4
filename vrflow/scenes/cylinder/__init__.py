"""The wake lesson of the cylinder scene. docs/wake-lesson.md describes it."""

from vrflow.scenes.cylinder.lesson import Record, WakeLesson

LOGIC, ATTEMPT = WakeLesson, Record
