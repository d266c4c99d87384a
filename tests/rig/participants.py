"""Scripted participants for the built-in paradigms, on a simulated screen or in the real window."""

import math
import random

from tempolearn.experiment import ImageFile, Page
from tempolearn.paradigms.context.tasks.displays import MarkedImage
from tempolearn.paradigms.context.tasks.reconstruction import FINISH, SQUARES
from tempolearn.paradigms.mole.tasks.board import HOLE_POSITIONS
from tempolearn.testing import Click, Drag, PressKey, TypeText, find_drawables, get_scene_text

TYPED = "2*3*4 [b] café"


def get_image_number(image):
    return int(image.path.stem.split("-")[-1])


def list_image_numbers(scene):
    return [get_image_number(image) for image, *_ in find_drawables(scene, ImageFile)]


class ContextParticipant:
    """Reads the key mapping from the instructions, and answers every task.

    `choose(lead_in, left, right)` returns the chosen object of a 2AFC trial.
    """

    # From an index in the bank or a square, to a square: insert, replace, remove and move.
    drags = (
        (0, (1, 1)),
        (1, (1, 2)),
        (2, (1, 2)),
        (3, (2, 1)),
        ((2, 1), "outside"),
        (1, (7, 1)),
        ((7, 1), (20, 2)),
    )

    def __init__(self, seed=0, accuracy=1.0, max_response_time_s=0.9, choose=None):
        self.random = random.Random(seed)
        self.accuracy, self.max_response_time_s = accuracy, max_response_time_s
        self.choose = choose or (lambda lead_in, left, right: self.random.choice([left, right]))
        self.answers = [f"{TYPED}x\b\r", "=1+1\r"]
        self.answered_questions, self.has_reconstructed = set(), False
        self._key_by_symbol, self._shown_objects = {}, []

    def react(self, scene):
        text = get_scene_text(scene)
        for page, *_ in find_drawables(scene, Page):
            if page.figure:
                labels = get_scene_text(page.figure.items).split()
                self._key_by_symbol = dict(zip(labels[::2], labels[1::2], strict=True))
            return [PressKey(0.1, "space")]
        for image, *_ in find_drawables(scene, MarkedImage):
            is_x = (image.marker == "x") == (self.random.random() < self.accuracy)
            key = self._key_by_symbol["×" if is_x else "+"].lower()
            delay_s = self.random.uniform(self.max_response_time_s / 3, self.max_response_time_s)
            return [PressKey(delay_s, key)]
        if "Which object" in text:
            left, right = list_image_numbers(scene)
            choice = self.choose(self._shown_objects[-7:], left, right)
            return [PressKey(0.3, "f" if choice == left else "j")]
        if "How sure" in text:
            return [PressKey(0.1, self.random.choice("1234"))]
        if "Did you notice" in text:
            return [PressKey(0.1, "f")]
        if "Please describe" in text:
            return self._type_answer("rules" in text)
        if "First object on the left" in text:
            return self._reconstruct_pairs(scene)
        self._shown_objects += list_image_numbers(scene)
        return []

    def _type_answer(self, about_rules):
        if about_rules in self.answered_questions:
            return []
        self.answered_questions.add(about_rules)
        return [TypeText(0.2, self.answers[about_rules])]

    def _reconstruct_pairs(self, scene):
        """Put the bank's first and third objects in slot 1, and its second in slot 20."""
        if self.has_reconstructed:
            return []
        self.has_reconstructed = True
        self.bank = list_image_numbers(scene[:1])
        positions = dict(enumerate((x, y) for _, x, y in find_drawables(scene[:1], ImageFile)))
        positions |= {square: (area.x, area.y) for square, area in SQUARES.items()}
        positions["outside"] = (0, -380)
        drags = [
            Drag(0.2 + 0.2 * index, *positions[source], *positions[target])
            for index, (source, target) in enumerate(self.drags)
        ]
        return drags + [Click(delay_s, FINISH.x, FINISH.y) for delay_s in (1.8, 2.4)]


class MoleParticipant:
    """Clicks target number n after `delays(n)` seconds, or not at all for None.

    `misclick(n)` adds a click outside the board. `predict(game, locations)` returns the hole for a
    probe, and `choose(reference, left, right)` the game for a similarity trial.
    """

    def __init__(self, delays=None, predict=None, choose=None, misclick=lambda n: False):
        self.delays = delays or (lambda n: 0.3)
        self.predict = predict or (lambda game, locations: 1)
        self.choose = choose or (
            lambda reference, left, right: right if right == reference else left
        )
        self.misclick, self.target_count = misclick, 0
        self._game, self._locations = None, []

    def react(self, scene):
        text, images = get_scene_text(scene), find_drawables(scene, ImageFile)
        if "Catch this one" in text:
            self._game, self._locations = images[0][0].path.stem.split("-")[1], []
            return [PressKey(0.1, "space")]
        if find_drawables(scene, Page):
            return [PressKey(0.1, "space")]
        if "Where next" in text:
            # Off-centre, so that it is not a double click after a hit on the same hole.
            x, y = HOLE_POSITIONS[self.predict(int(self._game), self._locations)]
            return [Click(0.2, x + 20, y)]
        if len(images) == 3 and len(scene) == 4:
            positions = {get_image_number(image): (x, y) for image, x, y in images[1:]}
            return [Click(0.1, *positions[self.choose(*list_image_numbers(scene))])]
        if len(images) == 1:
            _, x, y = images[0]
            self.target_count += 1
            # The last digit of a sine differs between the Windows and Linux builds.
            distances = [math.dist(position, (x, y)) for position in HOLE_POSITIONS]
            assert min(distances) < 1e-9
            self._locations.append(distances.index(min(distances)))
            delay_s = self.delays(self.target_count)
            misclicks = [Click(0.05, -600, 400)] if self.misclick(self.target_count) else []
            return misclicks + ([] if delay_s is None else [Click(delay_s, x, y)])
        return []
