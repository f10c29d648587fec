"""Packets whose dates cannot be right."""

from telluria.ingest.packets import Packet
from telluria.models.errors import InputError
from telluria.models.times import DAY_US, HOUR_US, format_time

FUTURE_US = HOUR_US  # how far ahead of the monitor's clock a packet may start
_ROLLOVER_US = 1024 * 7 * DAY_US  # the GPS week number has ten bits


def refuse_future(packet: Packet, received_us: int) -> None:
    """Raise InputError for a packet that is dated well after it came, or before 1970."""
    last_us = packet.time_us(len(packet.samples) - 1)
    if not 0 < packet.start_us <= received_us + FUTURE_US or last_us > received_us + DAY_US:
        when = format_time(packet.start_us) if abs(packet.start_us) < 2**55 else "impossibly"
        raise InputError(f"a packet is dated {when}, and it came at {format_time(received_us)}")


def refuse_rollover(packet: Packet, received_us: int, newest_us: int) -> None:
    """Raise InputError for a packet 1,024 or 2,048 weeks behind the clock or the station's newest sample.

    Old records that are read in order pass through such dates too, but they continue their stream.
    """
    if packet.start_us > newest_us - 31 * DAY_US > 0:
        return
    for weeks, true_us in (
        (1024, packet.start_us + _ROLLOVER_US),
        (2048, packet.start_us + 2 * _ROLLOVER_US),
    ):
        if min(abs(true_us - received_us), abs(true_us - newest_us)) < DAY_US:
            raise InputError(
                f"a packet is dated {format_time(packet.start_us)}, which is {weeks:,} weeks early:"
                " the recorder's GPS week number has rolled over, so update its firmware"
            )
