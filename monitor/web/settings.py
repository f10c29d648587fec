from monitor.settings import Section


class WebSettings(Section):
    pass
