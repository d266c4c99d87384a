from tempolearn.analysis.pipeline import Analysis as Analysis
from tempolearn.analysis.pipeline import analyze as analyze
from tempolearn.analysis.power_analysis import Power as Power
from tempolearn.analysis.power_analysis import power as power
from tempolearn.paradigms.context.analysis.ratings import export_ratings as export_ratings
from tempolearn.paradigms.context.analysis.ratings import import_ratings as import_ratings
