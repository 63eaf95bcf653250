"""Qt's own texts, such as those of file dialogs, in the language of ours."""

from PySide6.QtCore import QCoreApplication, QLibraryInfo, QTranslator

from viewer.support.i18n import language

_translator = QTranslator()


def translate_qt() -> None:
    QCoreApplication.removeTranslator(_translator)
    folder = QLibraryInfo.path(QLibraryInfo.LibraryPath.TranslationsPath)
    if language() != "en" and _translator.load(f"qtbase_{language()}", folder):
        QCoreApplication.installTranslator(_translator)
