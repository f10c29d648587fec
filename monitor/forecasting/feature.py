from monitor.features import Feature

FEATURE = Feature()
