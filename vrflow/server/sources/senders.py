"""Live senders as the source."""

from vrflow.data.scene_file import Timing
from vrflow.protocol.sending.wording import SourceState
from vrflow.recording.entries import Readings, Restart
from vrflow.server.metrics import Metrics
from vrflow.server.sources.expected import ExpectedReadings
from vrflow.server.sources.intake import Intake
from vrflow.server.sources.source import Source, Wind


class SenderSource(Source):
    description = "live senders"
    intake: Intake

    def __init__(self, timing: Timing, rate: float, expected: ExpectedReadings | None = None) -> None:
        super().__init__(rate)
        self.intake = Intake(self.clock, timing, expected)

    @property
    def touched(self) -> bool:
        return self.intake.touched

    def read(self, wall: float, wind: Wind | None) -> list[Readings | Restart]:
        return self.intake.read(wall)

    def fed_until(self, wall: float) -> float:
        return self.intake.fed_until(wall)

    def state(self) -> SourceState:
        return SourceState(notes=self.intake.notes)

    def add_metrics(self, metrics: Metrics) -> None:
        self.intake.add_metrics(metrics)
