from rig.analysis_fixtures import *  # noqa: F403
