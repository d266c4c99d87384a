"""Which session a participant does next, and when it is due."""

import time
from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from tempolearn.data.files import ParticipantFiles
from tempolearn.data.record import SessionRecord

SECONDS_PER_HOUR = 3600


@dataclass(frozen=True)
class NextSession:
    """A session that has not begun, and whose previous session is complete.

    Attributes
    ----------
    number
        Counted from 1.
    previous_end
        The Unix time at which the previous session was completed.
    min_delay_hours, max_delay_hours
        The settings of this session.
    """

    number: int
    previous_end: float
    min_delay_hours: float
    max_delay_hours: float | None

    def get_delay_hours(self) -> float:
        """Return the time since the previous session ended."""
        return (time.time() - self.previous_end) / SECONDS_PER_HOUR

    def get_state(self) -> Literal["waiting", "due", "overdue"]:
        """Return whether the present is before, in or after the delay window."""
        # Another room's clock may be behind, which must not block a session with no minimum.
        delay_hours = max(self.get_delay_hours(), 0)
        if delay_hours < self.min_delay_hours:
            return "waiting"
        return "overdue" if self.max_delay_hours and delay_hours > self.max_delay_hours else "due"

    def describe_window(self) -> str:
        """Return the delay window in local time, as `due from ... until ...`."""
        text = f"due from {self._format_time(self.min_delay_hours)}"
        if self.max_delay_hours is None:
            return text
        return f"{text} until {self._format_time(self.max_delay_hours)}"

    def _format_time(self, delay_hours: float) -> str:
        moment = datetime.fromtimestamp(self.previous_end + delay_hours * SECONDS_PER_HOUR)
        return moment.isoformat(" ", "minutes")


def find_next_session(files: ParticipantFiles) -> NextSession | None:
    """Return the participant's next session, or None if the latest is unfinished or the last.

    Raises
    ------
    UserError
        If the record of the latest session is unreadable.
    """
    if (latest := files.list_sessions()[-1]).session is None:
        return None
    record = SessionRecord.load(latest)
    if not record.checksums or record.is_last_session or record.session is None:
        return None
    planned = record.parse_fixed_settings()["sessions"][record.session]
    return NextSession(
        record.session + 1,
        record.ended_unix_time or 0.0,
        planned["min_delay_hours"],
        planned["max_delay_hours"],
    )


def describe_late_start(participant_id: str, record: SessionRecord) -> list[str]:
    """Return a sentence if the session of `record` began after its `max_delay_hours`."""
    if record.session is None or record.delay_hours is None:
        return []
    limit = record.parse_fixed_settings()["sessions"][record.session - 1]["max_delay_hours"]
    if limit is None or record.delay_hours <= limit:
        return []
    return [
        f"Session {record.session} of {participant_id} began {record.delay_hours:.1f} hours after "
        f"the previous one, and max_delay_hours is {limit:g}. It counts unless you exclude it."
    ]
