from tempolearn.paradigms.context.analysis.scores import afc_accuracy as afc_accuracy
