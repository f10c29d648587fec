"""The courier without its threads."""

from telluria.monitor.delivery.sending import deliver, due_recipients, fill_outbox


def deliver_due(store, config, clock, channels=None):
    """One whole round of the courier. `channels` may stand in for the network."""
    fill_outbox(store, config, clock())
    for recipient in due_recipients(store, config, clock()):
        deliver(config, recipient, clock, channels)
