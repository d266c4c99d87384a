"""A scripted scanner and operator, around a scripted participant."""

from dataclasses import replace

from rig.participants import ContextParticipant
from tempolearn.testing import PressKey, TypeText, get_scene_text

START_DELAY_S = 5.0


class ButtonBoxParticipant(ContextParticipant):
    """Answers with `buttons`, the keys of the buttons that the screen calls 1 to 4."""

    def __init__(self, buttons="1234", **options):
        super().__init__(**options)
        self.key_by_name = dict(zip("1234fj", buttons + buttons[:2], strict=True))

    def react(self, scene):
        text = get_scene_text(scene)
        if "keep still" in text:
            return []
        if "Did you notice" in text:  # This task is on the keyboard.
            return super().react(scene)
        return [
            replace(action, name=self.key_by_name.get(action.name, action.name))
            if isinstance(action, PressKey)
            else action
            for action in super().react(scene)
        ]


class Operator:
    """Starts the scanner at each wait, after the previous acquisition has stopped.

    Each acquisition has `volume_count` pulses, except the indices in `lost`. A pulse is a key that
    also types its character. `first_pulse_times` has the start of each, on `screen`.
    """

    def __init__(self, participant, interval_s, volume_count, lost=(), key="5"):
        self.participant, self.interval_s, self.volume_count = participant, interval_s, volume_count
        self.lost, self.key = lost, key
        self.screen, self.first_pulse_times = None, []

    def react(self, scene):
        if "Waiting for the scanner" not in get_scene_text(scene):
            return self.participant.react(scene)
        last_end = sum(self.first_pulse_times[-1:]) + self.volume_count * self.interval_s
        now = self.screen.time
        if self.first_pulse_times and self.first_pulse_times[-1] > now:
            return []
        delay_s = START_DELAY_S + (max(last_end - now, 0) if self.first_pulse_times else 0)
        self.first_pulse_times.append(now + delay_s)
        return [
            action(delay_s + index * self.interval_s, self.key)
            for index in range(self.volume_count)
            if index not in self.lost
            for action in (PressKey, TypeText)
        ]
