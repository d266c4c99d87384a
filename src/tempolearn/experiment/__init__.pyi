from tempolearn.experiment.run import run_session as run_session
