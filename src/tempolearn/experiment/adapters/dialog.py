"""The start dialog, in Qt, which PsychoPy depends on."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from PyQt6 import QtCore, QtWidgets

from tempolearn.design.study_settings import GROUP_COLUMN
from tempolearn.errors import UserError

FIELDS = {
    "participant_id": ("Participant ID", "such as 007"),
    "experimenter": ("Your initials", ""),
    "age": ("Age", "optional"),
    "gender": ("Gender", "optional"),
    "handedness": ("Handedness", "optional"),
    "notes": ("Notes", "optional"),
}
MAX_CHARACTERS = 1000
MIN_WIDTH, MARGIN = 520, 12


class _MessageBox(QtWidgets.QMessageBox):
    """Ignores Escape and held keys, which remain from closing the session's window."""

    def keyPressEvent(self, event: Any) -> None:
        if event.key() != QtCore.Qt.Key.Key_Escape and not event.isAutoRepeat():
            super().keyPressEvent(event)


def ask_participant(
    title: str,
    resumable_labels: Mapping[str, str],
    validate_entries: Callable[[dict[str, str]], object],
    *,
    notes: Sequence[str] = (),
    groups: Sequence[str] = (),
    default_group: str | None = None,
) -> tuple[dict[str, str], bool] | None:
    """Return the entries by field and whether to resume, or None on Cancel.

    `resumable_labels` has the label of each participant ID that can be continued.
    `validate_entries` raises `UserError` for invalid entries, and the dialog shows the message.
    `notes` are warnings, and `groups` the choices for `participant_group`.
    """
    application = _get_application()
    dialog = QtWidgets.QDialog()
    dialog.setWindowTitle("tempolearn")
    dialog.setMinimumWidth(MIN_WIDTH)
    form = QtWidgets.QFormLayout(dialog)
    form.setSpacing(10)
    form.setContentsMargins(MARGIN, MARGIN, MARGIN, MARGIN)
    form.addRow(_create_label(title, "font-size: 14pt; font-weight: bold"))
    for note in notes:
        warning = _create_label(note, "background: #fff3cd; color: #4d3b00; padding: 8px")
        # A form gives a wrapped label too little height.
        warning.setMinimumHeight(warning.heightForWidth(MIN_WIDTH - 2 * MARGIN))
        form.addRow(warning)
    group_box = QtWidgets.QComboBox()
    group_box.addItems(groups)
    group_box.setPlaceholderText("choose one")
    group_box.setCurrentIndex(group_box.findText(default_group or ""))
    inputs = {name: QtWidgets.QLineEdit() for name in FIELDS}
    for name, (label, hint) in FIELDS.items():
        inputs[name].setPlaceholderText(hint)
        inputs[name].setMaxLength(MAX_CHARACTERS)
        form.addRow(label, inputs[name])
        if name == "participant_id" and groups:
            form.addRow("Group", group_box)
    form.addRow(problem := _create_label("", "color: #c62828"))
    answers: list[tuple[dict[str, str], bool]] = []

    def read_entries() -> dict[str, str]:
        entries = {name: box.text().strip() for name, box in inputs.items()}
        return entries | {GROUP_COLUMN: group_box.currentText()}

    def submit(entries: dict[str, str], resume: bool) -> None:
        try:
            if not resume:
                validate_entries(entries)
        except UserError as error:
            problem.setText(str(error))
            dialog.adjustSize()
            return
        answers.append((entries, resume))
        dialog.accept()

    buttons = QtWidgets.QDialogButtonBox(QtWidgets.QDialogButtonBox.StandardButton.Cancel)
    start = QtWidgets.QPushButton("Start")
    buttons.addButton(start, QtWidgets.QDialogButtonBox.ButtonRole.AcceptRole)
    buttons.accepted.connect(lambda: submit(read_entries(), False))
    buttons.rejected.connect(dialog.reject)
    form.addRow(buttons)
    start.setDefault(True)
    if resumable_labels:
        sessions, resume = QtWidgets.QComboBox(), QtWidgets.QPushButton("&Resume")
        for participant_id, label in reversed(list(resumable_labels.items())):
            sessions.addItem(label, participant_id)
        resume.setAutoDefault(False)
        resume.clicked.connect(lambda: submit({"participant_id": sessions.currentData()}, True))
        row = QtWidgets.QHBoxLayout()
        row.addWidget(sessions, stretch=1)
        row.addWidget(resume)
        form.addRow(
            _create_label(
                "Or continue with an earlier participant", "font-weight: bold; margin-top: 8px"
            )
        )
        form.addRow(row)
    _run_modal(dialog)
    application.processEvents()
    return answers[0] if answers else None


def show_message(message: str) -> None:
    """Show the session's outcome in a dialog, since the terminal may not be visible."""
    application = _get_application()
    box = _MessageBox()
    box.setWindowTitle("tempolearn")
    box.setTextFormat(QtCore.Qt.TextFormat.PlainText)
    box.setText(message)
    _run_modal(box)
    application.processEvents()


def _get_application() -> Any:
    return QtWidgets.QApplication.instance() or QtWidgets.QApplication(["tempolearn"])


def _run_modal(dialog: Any) -> None:
    dialog.show()
    dialog.raise_()
    dialog.activateWindow()
    dialog.exec()


def _create_label(text: str, style: str) -> Any:
    label = QtWidgets.QLabel(text)
    label.setTextFormat(QtCore.Qt.TextFormat.PlainText)
    label.setWordWrap(True)
    label.setStyleSheet(style)
    return label
