"""The sentences of the Methods section that describe a context design."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence

from tempolearn.paradigms.context.design.afc import count_cell_trials
from tempolearn.paradigms.context.design.design_settings import ContextDesign
from tempolearn.paradigms.context.design.runs import count_invalid_runs
from tempolearn.paradigms.context.design.settings import ContextSettings

NUMBER_WORDS = ("no", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine")
TRIAL_TYPE_LABELS = {
    "independent": "independent",
    "direct": "direct-conflict",
    "indirect": "indirect-conflict",
}


def join_phrases(phrases: Sequence[str], conjunction: str = "and") -> str:
    """Return text such as "a, b and c"."""
    return f" {conjunction} ".join(filter(None, (", ".join(phrases[:-1]), phrases[-1])))


def describe_conditions(
    conditions: Mapping[str, ContextSettings], describe: Callable[[ContextSettings], str]
) -> str:
    """Return the text of `describe` once, or for each set of conditions that has its own."""
    names_by_text: dict[str, list[str]] = {}
    for name, settings in conditions.items():
        names_by_text.setdefault(describe(settings), []).append(name)
    if len(names_by_text) == 1:
        return next(iter(names_by_text))
    return " ".join(
        f"In the {join_phrases(names)} condition{'s' * (len(names) > 1)}, "
        f"{text[0].lower()}{text[1:]}"
        for text, names in names_by_text.items()
    )


def describe_stream(settings: ContextSettings) -> str:
    design = settings.design
    shortest, longest = design.run_length_range
    run_length = f"{shortest}" if shortest == longest else f"{shortest} to {longest}"
    text = (
        f"For each participant, {design.objects} objects were assigned at random to "
        f"{_format_count(design.structure.pair_count, 'ordered pair')} in each of "
        f"{_format_count(design.contexts, 'context')}. {_describe_pair_types(design)} The stream "
        f"held {design.pairs:,} pairs ({2 * design.pairs:,} trials) in "
        f"{design.blocks} block{'s' * (design.blocks > 1)}, and the context changed every "
        f"{run_length} pairs, starting with A."
    )
    if design.contexts > 2:
        text += (
            f" Its {design.runs} runs went through the contexts in order and then in shuffled "
            "cycles, without an immediate repeat."
        )
    if shortest < longest:
        text += (
            " Run lengths were random, with equally long blocks and contexts as equally frequent "
            "as those lengths allowed."
        )
    if design.transition_probability < 1:
        text += (
            f" In {100 * (1 - design.transition_probability):.3g}% of pairs, another second "
            "object of the same context replaced the pair's own."
        )
    return text


def describe_display(settings: ContextSettings) -> str:
    timing, is_random = settings.timing, settings.design.locations == "random"
    locations = "a random one of four locations" if is_random else "its own fixed location"
    fixation = f"{timing.fixation_ms:,}"
    if timing.jitter_ms:
        fixation += f" to {timing.fixation_ms + timing.jitter_ms:,}"
    return (
        f"Each object appeared for {timing.stimulus_ms:,} ms in {locations}, with phase-scrambled "
        f"objects in the other three, followed by {fixation} ms of fixation. "
        "Participants reported whether it bore an × or a +."
    )


def describe_cue(condition: str, settings: ContextSettings) -> str:
    cue, design = settings.cue, settings.design
    colours = join_phrases(cue.border_colours[: design.contexts], "or")
    is_default_width = cue.border_width == type(cue)().border_width
    signal = {
        "none": "nothing on the screen",
        "border": f"a {colours} border"
        + f" {cue.border_width} pixels wide" * (not is_default_width),
        "background": "a background scene",
        "tone": "a tone at each object's onset",
        "position": f"the display's position, up to {cue.position_offset} pixels left or right,",
    }[cue.type]
    text = f"In the {condition} condition, {signal} showed the context."
    if cue.type != "none" and (invalid_count := count_invalid_runs(design.runs, cue.validity)):
        text += (
            f" In {invalid_count} of the {design.runs} learning runs, but never in the test, the "
            "signal was another context's."
        )
    return text


def describe_afc_task(settings: ContextSettings) -> str:
    design = settings.design
    counts: Counter[str] = Counter()
    for (trial_type, _), count in count_cell_trials(design).items():
        counts[trial_type] += count
    composition = ", ".join(
        f"{counts[name]} {label}" for name, label in TRIAL_TYPE_LABELS.items() if counts[name]
    )
    pairs = _format_count(design.lead_in_pairs, "pair")
    shown = (
        "showed neither option" if design.hides_lure else "could show the lure, but not the target"
    )
    return (
        f"In each of {design.afc_trials} two-alternative forced-choice (2AFC) trials "
        f"({composition}), {pairs} of one context and a cue were followed by a choice between the "
        f"cue's partner and a lure. The {pairs} {shown}."
    )


def _describe_pair_types(design: ContextDesign) -> str:
    every = "both" if design.contexts == 2 else "all"
    descriptions = [
        (
            design.shared_pairs,
            f"was the same in {every} contexts",
            f"were the same in {every} contexts",
        ),
        (design.swapped_pairs, "", "exchanged their second objects"),
        (
            design.specific_pairs,
            "had its own second object in each context",
            "had their own second objects in each context",
        ),
    ]
    phrases: list[str] = []
    for count, singular, plural in descriptions:
        if count:
            subject = NUMBER_WORDS[count] if phrases else _format_count(count, "pair").capitalize()
            phrases.append(f"{subject} {singular if count == 1 else plural}")
    return ", and ".join(filter(None, (", ".join(phrases[:-1]), phrases[-1]))) + "."


def _format_count(count: int, noun: str) -> str:
    return (
        f"{NUMBER_WORDS[count] if count < len(NUMBER_WORDS) else count} {noun}{'s' * (count != 1)}"
    )
