"""A choice among options, by key or by click."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from math import inf
from typing import Any, Generic, Protocol, TypeVar, overload

from tempolearn.errors import UserError
from tempolearn.experiment.devices import Event, KeyEvent, MouseEvent
from tempolearn.experiment.session import Session

ValueT = TypeVar("ValueT")


class Region(Protocol):
    """A part of the screen that can be clicked, such as an `Area`."""

    def contains(self, x: float, y: float) -> bool: ...


@dataclass(frozen=True)
class Option(Generic[ValueT]):
    """One possible response, and the input that selects it.

    Attributes
    ----------
    value
        The value of the `Response`.
    keys
        The names of the keys that select the option.
    area
        The region in which a click selects the option.

    Raises
    ------
    UserError
        If `keys` is a single string, or there is neither a key nor an `area`.
    """

    value: ValueT
    keys: tuple[str, ...] = ()
    area: Region | None = None

    def __post_init__(self) -> None:
        if isinstance(self.keys, str):
            raise UserError(f"keys must be a tuple, such as ({self.keys!r},); got {self.keys!r}.")
        if not self.keys and self.area is None:
            raise UserError(f"The option {self.value!r} needs keys or an area; got neither.")

    def is_selected_by(self, event: Event) -> bool:
        """Return whether `event` is a press of one of `keys`, or a mouse press within `area`.

        Parameters
        ----------
        event
            Any input event.

        Returns
        -------
        bool
        """
        if isinstance(event, MouseEvent) and self.area is not None:
            return event.action == "press" and self.area.contains(event.x, event.y)
        return isinstance(event, KeyEvent) and event.name in self.keys


@dataclass(frozen=True)
class Response(Generic[ValueT]):
    """A participant's response.

    Attributes
    ----------
    value
        The value of the selected option, or the typed text.
    onset, time
        The task times of the question's onset and of the response.
    """

    value: ValueT
    onset: float
    time: float

    @property
    def response_time(self) -> float:
        """Seconds from `onset` to the response. It is 0 for text that was typed ahead."""
        return max(0.0, self.time - self.onset)


def find_choice(
    events: Iterable[Event], options: Sequence[Option[ValueT]], onset: float
) -> Response[ValueT] | None:
    """Consume input events until one selects an option.

    Parameters
    ----------
    events
        The input, as from `FrameLoop.iterate_events`.
    options
        The possible responses. If an event selects several, the first counts.
    onset
        The task time from which the response time is measured.

    Returns
    -------
    Response or None
        None if `events` ends without a selection.
    """
    for event in events:
        for option in options:
            if option.is_selected_by(event):
                return Response(option.value, onset, event.time)
    return None


@overload
def wait_for_choice(
    session: Session[Any], options: Sequence[Option[ValueT]], onset: float
) -> Response[ValueT]: ...
@overload
def wait_for_choice(
    session: Session[Any], options: Sequence[Option[ValueT]], onset: float, timeout_s: float
) -> Response[ValueT] | None: ...
def wait_for_choice(
    session: Session[Any], options: Sequence[Option[ValueT]], onset: float, timeout_s: float = inf
) -> Response[ValueT] | None:
    """Keep the current scene on the screen until a key or a click selects an option.

    Parameters
    ----------
    session
        The running session.
    options
        The possible responses. If an event selects several, the first counts.
    onset
        The task time from which input counts, as `FrameLoop.show` returns it.
    timeout_s
        The length of the response window, from `onset`. An event's own timestamp decides whether
        it is inside the window.

    Returns
    -------
    Response or None
        None if no option was selected within `timeout_s`.

    Raises
    ------
    UserError
        If `options` is empty or has an item that is no `Option`, or `timeout_s` is not positive.
    """
    if not options or not all(isinstance(option, Option) for option in options):
        raise UserError(f"options must be a non-empty list of Option; got {options!r}.")
    if not (isinstance(timeout_s, int | float) and timeout_s > 0):
        raise UserError(f"timeout_s must be a positive number; got {timeout_s!r}.")
    return find_choice(session.frame_loop.iterate_responses(onset, timeout_s), options, onset)
