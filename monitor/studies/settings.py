from monitor.settings import Section


class StudySettings(Section):
    pass
