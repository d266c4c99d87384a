"""What all network sets of one `model` command share: the data, the seed and the module."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from tempolearn.data.provenance import BUILT_IN_MODULE, NetworkProvenance
from tempolearn.data.study import Study
from tempolearn.data.unapplied_edits import check_participant_edits
from tempolearn.design.network_settings import NetworkSettings
from tempolearn.errors import UserError, format_suggestion
from tempolearn.modeling.adapter import NetworkAdapter
from tempolearn.modeling.checkpoints import compute_digest
from tempolearn.modeling.frozen import respond
from tempolearn.modeling.hidden_states import StateGrouping
from tempolearn.modeling.networks import NetworkFactory, build_seeded_module
from tempolearn.modeling.training_sessions import (
    TrainingSession,
    TrialDescriptions,
    read_training_sessions,
)


@dataclass(frozen=True)
class ModelInputs:
    """The arguments of `model` other than the `[network]` settings, and the data that it read."""

    study: Study
    adapter: NetworkAdapter
    sessions: Mapping[str, TrainingSession]
    descriptions: Mapping[str, TrialDescriptions]
    """Like `sessions`, by participant ID."""
    seed: int
    factory: NetworkFactory | None
    grouping: StateGrouping
    """It has no `condition_columns` unless hidden states are saved."""

    def create_provenance(self, settings: NetworkSettings) -> NetworkProvenance:
        """Return what the networks that are trained with `settings` have in common."""
        return NetworkProvenance(
            seed=self.seed,
            network=settings.model_dump(),
            module=self._module,
            factory=_get_qualified_name(self.factory) if self.factory else None,
            models=self.study.source,
            pilot=self.study.pilot,
            imported=self.study.is_imported or None,
        ).drop_unused_settings()

    @cached_property
    def _module(self) -> str:
        if self.factory is None:
            return BUILT_IN_MODULE
        sizes = self.adapter.get_layer_sizes(self.study.settings)
        return _compute_module_fingerprint(self.factory, *sizes)


def read_model_inputs(
    study: Study,
    seed: int | None,
    factory: NetworkFactory | None,
    hidden_states: bool,
    conditions: Sequence[str],
) -> ModelInputs:
    """Read the trials of `study`. The other arguments are those of `model_study`."""
    adapter = study.definition.load_network_adapter()
    seed = study.settings.seed if seed is None else study.settings.changed(seed=seed).seed
    check_participant_edits(study.root, study.paradigm)
    sessions, descriptions = {}, {}
    for participant_id, session, description in read_training_sessions(study, adapter):
        sessions[participant_id], descriptions[participant_id] = session, description
    table_name = adapter.table_names[0]
    if not sessions:
        hint = "" if study.pilot else " For pilot sessions, add --pilot."
        raise UserError(f"{study.root} has no participant with {table_name} trials.{hint}")

    condition_columns = tuple(
        dict.fromkeys([conditions] if isinstance(conditions, str) else conditions)
    )
    if hidden_states and not condition_columns:
        stream = study.definition.stream_columns
        condition_columns = adapter.condition_columns or ((stream.stimulus,) if stream else ())
        if not condition_columns:
            raise UserError("This paradigm has no default conditions. Give --condition COLUMN.")
    grouping = StateGrouping(condition_columns, adapter.period_column)
    for participant_id, description in descriptions.items():
        trials = description[table_name]
        for name in condition_columns:
            if name not in trials:
                raise UserError(
                    f"--condition: '{name}' is not a column that describes the trials of the "
                    f"{table_name} table. {format_suggestion(name, list(trials))}"
                )
        grouping.check_size(participant_id, trials)
    return ModelInputs(study, adapter, sessions, descriptions, seed, factory, grouping)


def _get_qualified_name(factory: NetworkFactory) -> str:
    function = factory.func if isinstance(factory, partial) else factory
    named = function if hasattr(function, "__qualname__") else type(function)
    return f"{named.__module__}.{named.__qualname__}"


def _compute_module_fingerprint(factory: NetworkFactory, input_size: int, output_size: int) -> str:
    """Hash a module's structure and outputs, so that an edited one does not resume an old run."""
    rng = np.random.default_rng(0)
    module = build_seeded_module(factory, input_size, output_size, rng, parameter_name="network")
    trace = respond(module, rng.random((1, 4, input_size), np.float32))
    digest = compute_digest(np.array(repr(module)), trace.outputs.round(4))
    return f"{type(module).__name__} {digest}"
