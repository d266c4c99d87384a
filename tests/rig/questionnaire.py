"""A questionnaire with every type of item, and a scripted participant who answers it."""

from tempolearn.experiment import Page
from tempolearn.testing import TypeText, find_drawables, get_scene_text

SLEEP = {
    "name": "sleep",
    "items": [
        {"name": "hours", "type": "number", "text": "Hours of sleep?", "min": 0, "max": 24},
        {"name": "quality", "type": "scale", "text": "How well?", "min": 0, "max": 10,
         "labels": ["Very badly", "Very well"]},
        {"name": "nap", "type": "choice", "text": "A nap today?", "options": ["No", "=Yes, 1"],
         "required": True},
        {"name": "dream", "type": "text", "text": "Your dream?"},
    ],
}  # fmt: skip
DREAM = "=my cousin Zoé flew"
# 70 is out of range and is corrected, and the required choice cannot be skipped.
KEYSTROKES = {
    "Hours of sleep?": "70\r\b,5\r",
    "How well?": "10\r",
    "A nap today?": "\r\r\r2\r",
    "Your dream?": f"{DREAM}\r",
}


class QuestionnaireParticipant:
    """Types `keystrokes` once for each question, and leaves other scenes to `participant`."""

    def __init__(self, participant, keystrokes=KEYSTROKES):
        self.participant, self.keystrokes, self.asked = participant, keystrokes, []

    def react(self, scene):
        text = get_scene_text(scene)
        questions = [question for question in self.keystrokes if question in text]
        if not questions or find_drawables(scene, Page):
            return self.participant.react(scene)
        if self.asked[-1:] == questions:
            return []
        self.asked += questions
        return [TypeText(0.3, self.keystrokes[questions[0]])]
