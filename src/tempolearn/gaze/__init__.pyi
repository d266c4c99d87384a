from tempolearn.gaze.cohort import GazeData as GazeData
from tempolearn.gaze.cohort import measure_gaze as measure_gaze
from tempolearn.gaze.outcomes import compute_gaze_outcome as compute_gaze_outcome
from tempolearn.gaze.reading import read_recording as read_recording
from tempolearn.gaze.recording import Recording as Recording
from tempolearn.gaze.targets import GazeTarget as GazeTarget
