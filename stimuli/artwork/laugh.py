"""Source-filter synthesis of a five-syllable laugh: formant-filtered voicing and aspiration."""

import numpy as np

SAMPLE_RATE_HZ = 44100
# Onset (s), voiced duration (s), peak pitch (Hz), gain. Pitch and gain decrease, as in real laughs.
SYLLABLES = (
    (0.050, 0.095, 345, 1.0),
    (0.222, 0.088, 322, 0.95),
    (0.392, 0.086, 292, 0.85),
    (0.566, 0.088, 262, 0.72),
    (0.748, 0.150, 236, 0.58),
)
DURATION_S = 0.95
# Frequency and bandwidth (Hz) of an open "a". The last four supply high-frequency energy.
FORMANTS = (
    *((880, 110), (1420, 120), (2850, 190), (3950, 280), (4950, 400)),
    *((6100, 600), (7300, 800), (8500, 1000), (9700, 1400)),
)
ASPIRATION_GAIN = 0.16
_OPEN_QUOTIENT = 0.68


def synthesise_laugh() -> np.ndarray:
    """Return the samples, between -1 and 1."""
    rng = np.random.default_rng(1)
    time_s = np.arange(round(DURATION_S * SAMPLE_RATE_HZ)) / SAMPLE_RATE_HZ
    voicing, aspiration = np.zeros((2, time_s.size))
    for onset_s, duration_s, peak_pitch_hz, gain in SYLLABLES:
        progress = (time_s - onset_s) / duration_s
        pitch_contour_hz = peak_pitch_hz * np.interp(progress, [0, 0.25, 1.2], [0.95, 1, 0.8])
        jitter, shimmer = (_generate_modulation(rng, time_s, depth) for depth in (0.012, 0.08))
        phase = np.cumsum(pitch_contour_hz * jitter) / SAMPLE_RATE_HZ % 1
        voicing_envelope = np.interp(progress, [0, 0.16, 0.45, 0.85, 1.15], [0, 1, 0.9, 0.35, 0])
        pulses = _apply_formant_filter(
            _compute_glottal_pulse(phase) * voicing_envelope * shimmer, rng.uniform(0.97, 1.03), 1
        )
        voicing += gain * pulses / pulses.std()

        # Aspiration ("h") starts before the vowel and is modulated by the glottal phase during it.
        breakpoints_s = onset_s + np.array([-0.065, -0.02, 0.01, duration_s, duration_s + 0.05])
        aspiration_envelope = np.interp(time_s, breakpoints_s, [0, 1, 0.9, 0.55, 0])
        glottal_modulation = 1 + 0.6 * voicing_envelope * np.cos(2 * np.pi * (phase - 0.45))
        filtered_noise = _apply_formant_filter(
            np.diff(rng.standard_normal(time_s.size + 1))
            * aspiration_envelope
            * glottal_modulation,
            1,
            2,
        )
        aspiration += gain * filtered_noise / filtered_noise.std()
    waveform = (voicing + ASPIRATION_GAIN * aspiration) * np.interp(
        time_s, [0, 0.01, 0.93, DURATION_S], [0, 1, 1, 0]
    )
    return 0.7 * waveform / np.abs(waveform).max()


def _generate_modulation(rng: np.random.Generator, time_s: np.ndarray, depth: float) -> np.ndarray:
    knots = np.arange(0, DURATION_S, 0.005)
    return 1 + depth * np.interp(time_s, knots, rng.standard_normal(knots.size))


def _compute_glottal_pulse(phase: np.ndarray) -> np.ndarray:
    """Return the derivative of the glottal flow, which is x^2 - x^3 during the open phase."""
    open_phase = phase / _OPEN_QUOTIENT
    return np.where(
        open_phase < 1, 2 * open_phase - 3 * open_phase**2, -np.exp(-(open_phase - 1) / 0.04)
    )


def _apply_formant_filter(
    source: np.ndarray, frequency_scale: float, bandwidth_scale: float
) -> np.ndarray:
    """Filter `source` with one two-pole resonator per formant."""
    fft_size = 2 * source.size
    unit_delay = np.exp(-2j * np.pi * np.fft.rfftfreq(fft_size))
    spectrum = np.fft.rfft(source, fft_size)
    for frequency_hz, bandwidth_hz in FORMANTS:
        pole = np.exp(
            (2j * frequency_hz * frequency_scale - bandwidth_hz * bandwidth_scale)
            * np.pi
            / SAMPLE_RATE_HZ
        )
        spectrum *= abs(1 - pole) ** 2 / (
            (1 - pole * unit_delay) * (1 - pole.conjugate() * unit_delay)
        )
    return np.fft.irfft(spectrum)[: source.size]
