"""One station's packets into blocks, on data time.

Packets wait until their block closes, so their size, repeats and order within the grace period change
nothing. Samples that come later are passed on as late means, for the hub to merge into the archive.
"""

from dataclasses import replace

import numpy as np

from telluria.ingest.channel_order import channel_pair
from telluria.ingest.packets import Packet
from telluria.models.errors import InputError
from telluria.models.geoelectric.covariates import readings_of
from telluria.models.geoelectric.pipeline import Pipeline
from telluria.models.geoelectric.sampling import FAST, Sampling
from telluria.models.times import DAY_US, SECOND_US
from telluria.monitor.config.stations import StationSettings
from telluria.monitor.worker.binning import binned
from telluria.monitor.worker.codec import pack, unpack
from telluria.monitor.worker.dates import FUTURE_US, refuse_future, refuse_rollover
from telluria.monitor.worker.late import LateSamples
from telluria.monitor.worker.output import Output

LONGEST_LAG_US = DAY_US  # a channel this far behind the other no longer holds up its blocks
_MOST_UNCONFIRMED, _MOST_UNKNOWN = 5000, 500  # packets
_BLOCKS_AT_ONCE = 100
_NEVER = 2**40  # a block number
_MOST_JOINED = 4096  # samples


def _append_joined(packets: list[Packet], packet: Packet) -> None:
    """Add a packet to the list, as part of a recent one if it follows that exactly.

    All stations' blocks close at the same moment, and a block of a few long packets closes much sooner.
    """
    for at in range(max(len(packets) - 2, 0), len(packets)):
        before = packets[at]
        if (
            before.channel == packet.channel
            and len(before.samples) * SECOND_US == (packet.start_us - before.start_us) * packet.rate_hz
            and (before.rate_hz, before.full_scale) == (packet.rate_hz, packet.full_scale)
            and before.samples.dtype == packet.samples.dtype
            and len(before.samples) + len(packet.samples) <= _MOST_JOINED
        ):
            packets[at] = replace(before, samples=np.concatenate([before.samples, packet.samples]))
            return
    packets.append(packet)


class StationWorker:
    """Give it a station's packets with `add`, and take its blocks with `drain`.

    With `keep_means`, its outputs also hold the means behind the blocks, for the archive.
    """

    def __init__(
        self,
        code: str,
        settings: StationSettings,
        grace_us: int,
        checkpoint: bytes | None = None,
        keep_means: bool = True,
    ) -> None:
        self.code, self._settings, self._grace_us, self._epochs = code, settings, grace_us, settings.history()
        self._keep_means, self._set_aside, self._why = keep_means, 0, ""
        self._output = Output(code, None)
        self._start_afresh()
        if checkpoint is not None:
            self._restore(checkpoint)

    def _start_afresh(self) -> None:
        self._channels = list(self._settings.channels or ())  # a name is empty until its channel is seen
        self._newest_us: dict[str, int] = {}  # the end of each channel's data
        self._leading_us = 0  # the latest start of a packet
        self._sampling = FAST  # that of the first packet, once there is one
        self._pipeline: Pipeline | None = None
        self._waiting: list[Packet] = []
        self._unconfirmed: list[Packet] = []  # after a jump in time or rate, until more packets confirm it
        self._unknown: list[Packet] = []  # of a channel that is not one of the station's
        self._late = LateSamples()

    def add(self, packet: Packet, received_us: int, in_order: bool = False) -> str | None:
        """Take a packet, or say why it is set aside. Packets `in_order`, from files, may jump in time."""
        if not len(packet.samples):
            return None
        try:
            sampling = self._admit(packet, received_us, in_order)
        except InputError as error:
            return self._refuse(str(error))
        if packet.channel in self._settings.covariates:
            if len(readings := readings_of(packet.samples, packet.start_us, packet.rate_hz)):
                self._output.covariates.append((packet.channel, readings))
            return None
        if self._leading_us > received_us + 2 * FUTURE_US and packet.end_us > received_us - DAY_US:
            self._start_afresh()  # the clock and the recorder were both ahead, and have been put right
        if self._settings.full_scale:
            packet = replace(packet, full_scale=self._settings.full_scale)
        if not self._newest_us:
            self._sampling = sampling
        if not self._knows(packet.channel):
            return self._add_unknown(packet, received_us, in_order)
        newest_us = self._newest_us.get(packet.channel) or max(
            self._newest_us.values(), default=packet.start_us
        )
        if sampling == self._sampling and (
            in_order or packet.start_us <= newest_us + sampling.longest_gap_us
        ):
            self._take(packet)
            if self._unconfirmed:
                self._confirm_until(packet.end_us)
        else:
            self._add_unconfirmed(packet, sampling, in_order)
        return None

    def drain(self, until_us: int | None = None) -> Output:
        """Close what can be closed. `until_us` promises that no earlier sample is still to come."""
        if ends := self._newest_us.values():
            if until_us is not None:
                self._close(min(until_us, max(ends)))
            else:
                complete_us = min(ends) if len(ends) == (len(self._channels) or 2) else 0
                no_grace = self._sampling.slow and self._grace_us < self._sampling.bin_us
                grace_us = 0 if no_grace else self._grace_us  # or a block would wait a whole interval more
                self._close(max(complete_us, self._leading_us - LONGEST_LAG_US) - grace_us)
        self._release_late()
        output, self._output = self._output, Output(self.code, None)
        output.newest_us = min(self._newest_us.values(), default=None)
        output.set_aside, output.set_aside_why = self._set_aside, self._why
        output.channels, output.bin_us = self._channels, self._sampling.bin_us if self._newest_us else 0
        return output

    def finish(self) -> Output:
        """The stream has ended: close even the last, unfinished block."""
        self._close_all()
        return self.drain()

    def _admit(self, packet: Packet, received_us: int, in_order: bool) -> Sampling:
        settings, sampling = self._settings, Sampling.of_rate(packet.rate_hz)
        refuse_future(packet, received_us)
        if not in_order:
            refuse_rollover(packet, received_us, self._leading_us)
        if settings.retired is not None and packet.start_us >= settings.retired:
            raise InputError("the station is retired")
        if settings.channels and packet.channel not in settings.channels + settings.covariates:
            raise InputError(f"channel {packet.channel} is not {' or '.join(settings.channels)}")
        return sampling

    def _refuse(self, why: str) -> str:
        self._set_aside, self._why = self._set_aside + 1, why
        return why

    def _knows(self, channel: str) -> bool:
        """Whether `channel` is one of the station's, or can still become one."""
        if "" in self._channels and channel not in self._channels:
            self._channels = [name or channel for name in self._channels]
        return channel in (self._channels or self._newest_us) or (
            not self._channels and len(self._newest_us) < 2
        )

    def _add_unknown(self, packet: Packet, received_us: int, in_order: bool) -> str | None:
        """Two new channels succeed the old two, as when files give way to a live feed. One alone waits."""
        if len(self._channels) == 1:
            return self._refuse(f"channel {packet.channel} is a second one; name the channels in the config")
        self._unknown.append(packet)
        if len(names := {other.channel for other in self._unknown}) == 2:
            packets, self._unknown = self._unknown, []
            self._rename(channel_pair(names))
            for other in packets:
                self.add(other, received_us, in_order)
        elif len(self._unknown) > _MOST_UNKNOWN:
            del self._unknown[0]
            return self._refuse(f"channel {packet.channel} is a third one; name the two in the config")
        return None

    def _take(self, packet: Packet) -> None:
        end_us = packet.end_us
        if end_us > self._newest_us.get(packet.channel, 0):
            self._newest_us[packet.channel] = end_us
            self._leading_us = max(self._leading_us, packet.start_us)
        if self._pipeline and packet.start_us + 1 < (
            closed_us := self._pipeline.next_bin * self._sampling.bin_us
        ):
            late, packet = packet.split(closed_us)
            self._late.waiting.append(late)
        if len(packet.samples):
            _append_joined(self._waiting, packet)

    def _add_unconfirmed(self, packet: Packet, sampling: Sampling, in_order: bool) -> None:
        """One packet with a wrong date must not close the blocks before it.

        Half an hour of them may, or three samples of a slow station.
        """
        self._unconfirmed.append(packet)
        if len(self._unconfirmed) > _MOST_UNCONFIRMED:
            del self._unconfirmed[0]
            self._refuse("packets jump about in time or in rate")
        needed_us = max(FAST.longest_gap_us, 3 * sampling.bin_us)
        lengths = {
            p.start_us: p.end_us - p.start_us
            for p in self._unconfirmed
            if p.channel == packet.channel and 0 <= packet.start_us - p.start_us < max(DAY_US, 4 * needed_us)
            if p.rate_hz == packet.rate_hz or Sampling.of_rate(p.rate_hz) == sampling
        }
        if in_order or sum(lengths.values()) >= needed_us or len(lengths) >= _MOST_UNCONFIRMED // 4:
            if sampling != self._sampling:
                self._close_all()
                self._release_late()
                self._sampling, self._late = sampling, LateSamples()
                if self._pipeline:
                    self._pipeline = self._fresh_pipeline(self._pipeline.next_block)
            self._confirm_until(packet.end_us)

    def _confirm_until(self, end_us: int) -> None:
        """Take the unconfirmed packets that are no longer far ahead, now that the stream reaches `end_us`."""
        packets, self._unconfirmed, sampling = self._unconfirmed, [], self._sampling
        for packet in packets:
            if (
                packet.start_us <= end_us + sampling.longest_gap_us
                and Sampling.of_rate(packet.rate_hz) == sampling
            ):
                self._take(packet)
            else:
                self._unconfirmed.append(packet)

    def _fresh_pipeline(self, first_block: int) -> Pipeline:
        return Pipeline.fresh(self._sampling, len(self._channels), first_block)

    def _close_all(self) -> None:
        if self._newest_us:
            sampling = self._sampling
            end = sampling.block_at(max(self._newest_us.values()) - 2) + sampling.step
            self._close(sampling.first_bin(end) * sampling.bin_us, last=True)

    def _close(self, until_us: int, last: bool = False) -> None:
        sampling = self._sampling
        end = sampling.block_at(until_us)
        if self._pipeline is None:
            first = sampling.block_at(min(packet.start_us for packet in self._waiting))
            if end <= first:
                return
            # A lone channel of a fast electric station is one of a pair, whose other is dead.
            alone = len(self._newest_us) == 1 and (sampling.slow or self._settings.kind != "electric")
            self._channels = self._channels or (list if alone else channel_pair)(self._newest_us)
            self._pipeline = self._fresh_pipeline(first)
        while (pipeline := self._pipeline).next_block < end:
            starts = (sampling.floor(epoch.first_block) for epoch in self._epochs)
            epoch_end = next((start for start in starts if start > pipeline.next_block), _NEVER)
            stop = min(end, epoch_end, pipeline.next_block + _BLOCKS_AT_ONCE * sampling.step)
            stop_bin = sampling.first_bin(stop)
            if stop_bin <= pipeline.next_bin and not last:  # a gap holds the block open: look further ahead
                stop_bin = min((until_us + 1) // sampling.bin_us, sampling.first_bin(epoch_end))
                if stop_bin <= pipeline.next_bin:
                    return
            ended = stop_bin == sampling.first_bin(epoch_end)
            silent = self._push(pipeline, stop_bin, last=ended or (last and stop == end))
            if ended:
                self._pipeline = self._fresh_pipeline(epoch_end)
            elif silent:
                resumes = min((sampling.block_at(packet.start_us) for packet in self._waiting), default=end)
                pipeline.next_block = max(pipeline.next_block, min(resumes, end, epoch_end - sampling.step))

    def _push(self, pipeline: Pipeline, stop_bin: int, last: bool) -> bool:
        """Run the bins before `stop_bin` through the pipeline. Says whether they were 100 empty blocks."""
        sampling, channels = self._sampling, self._channels
        epoch = next(
            e for e in reversed(self._epochs) if sampling.floor(e.first_block) <= pipeline.next_block
        )
        bins, stop_us = max(stop_bin - pipeline.next_bin, 0), stop_bin * sampling.bin_us
        due = [packet for packet in self._waiting if packet.start_us < stop_us]
        values, counts = binned(due, channels, pipeline.next_bin, bins, sampling.bin_us)
        blocks, means = pipeline.push(values, counts, epoch.dipoles.mixing(len(channels)), last)
        rests = (packet.split(stop_us)[1] for packet in self._waiting if packet.end_us > stop_us)
        self._waiting = [packet for packet in rests if len(packet.samples)]
        if len(blocks):
            self._output.blocks.append(blocks)
            self._output.means += [means] if self._keep_means else []
        return not due and len(blocks) == _BLOCKS_AT_ONCE and not pipeline.values.size

    def _release_late(self) -> None:
        if self._pipeline and self._late.waiting:
            self._output.late += self._late.release(self._channels, self._sampling, self._pipeline.next_block)

    @property
    def _held(self) -> tuple[list[Packet], ...]:
        return self._waiting, self._unconfirmed, self._late.tail, self._unknown, self._late.waiting

    def checkpoint(self) -> bytes:
        """All that the worker knows. Take it after a drain; keep it no sooner than that drain's output."""
        packets = [[(p.channel, p.start_us, p.rate_hz, p.full_scale) for p in group] for group in self._held]
        arrays = [packet.samples for group in self._held for packet in group]
        if p := self._pipeline:
            arrays += [p.screen_state, p.filter_state, p.values, p.counts, p.clean, p.verdicts]
        facts = [self._channels, self._newest_us, self._leading_us, self._sampling.bin_us]
        return pack([[*facts, self._set_aside, self._why], packets, p.next_block if p else None], arrays)

    def _restore(self, checkpoint: bytes) -> None:
        (facts, packets, next_block), arrays = unpack(checkpoint)
        self._channels, self._newest_us, self._leading_us, bin_us, self._set_aside, self._why = facts
        self._sampling, rest = Sampling(bin_us or FAST.bin_us), iter(arrays)
        for held, group in zip(self._held, packets, strict=False):  # release 0.1 saved the first four
            held += [
                Packet(self.code, name, start_us, hz, next(rest), scale)
                for name, start_us, hz, scale in group
            ]
        if next_block is not None:
            self._pipeline = Pipeline(self._sampling, next_block, *rest)
        named = list(self._settings.channels or self._channels)
        if named == self._channels:
            return
        if len(named) == 2 and len(self._channels) != 1:
            self._rename(named)
        else:
            self._start_afresh()

    def _rename(self, pair: list[str]) -> None:
        names = dict(zip(self._channels or channel_pair(self._newest_us or pair), pair, strict=True))
        self._channels = pair
        self._newest_us = {names[channel]: end_us for channel, end_us in self._newest_us.items()}
        for held in (self._waiting, self._unconfirmed, self._late.tail, self._late.waiting):
            held[:] = [replace(packet, channel=names.get(packet.channel, packet.channel)) for packet in held]
