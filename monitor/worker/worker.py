"""One station's packets into blocks, on data time.

Packets wait until their block closes, so their size, repeats and order within the grace period change
nothing. Samples that come later are passed on as late means, for the hub to merge into the archive.
"""

from dataclasses import replace

from telluria.ingest.channel_order import channel_pair
from telluria.ingest.packets import Packet
from telluria.models.errors import InputError
from telluria.models.geoelectric.blocks import BLOCK_US, BLOCKS_A_DAY
from telluria.models.geoelectric.filtering import LONGEST_GAP_US
from telluria.models.geoelectric.pipeline import Pipeline
from telluria.models.geoelectric.resampling import Means, bin_for, first_bin
from telluria.models.times import DAY_US, HOUR_US, format_time
from telluria.monitor.config.stations import StationSettings
from telluria.monitor.worker.binning import binned
from telluria.monitor.worker.codec import pack, unpack
from telluria.monitor.worker.output import Output

LONGEST_LAG_US = DAY_US  # a channel this far behind the other no longer holds up its blocks
_FUTURE_US = HOUR_US
_MOST_DOUBTED, _MOST_STRANGERS = 5000, 500
_FAR = 2**40  # blocks


class StationWorker:
    def __init__(
        self, code: str, settings: StationSettings, grace_us: int, checkpoint: bytes | None = None
    ) -> None:
        self.code, self._grace_us, self._full_scale = code, grace_us, settings.full_scale
        self._epochs = [(epoch.first_block, epoch.dipoles.mixing()) for epoch in settings.history()]
        self._named = bool(settings.channels)
        self._pair: list[str] = list(settings.channels or ())
        self._newest_us: dict[str, int] = {}  # the end of each channel's data
        self._leading_us = 0  # the latest start of a packet
        self._bin_us = 0
        self._set_aside, self._why = 0, ""
        self._pipeline: Pipeline | None = None
        self._waiting: list[Packet] = []
        self._doubted: list[Packet] = []  # after a jump in time or rate, until more packets bear it out
        self._strangers: list[Packet] = []  # of a channel that is not one of the two
        self._late: list[Packet] = []
        self._late_tail: list[Packet] = []  # of the last late bin, which the next late packet may complete
        self._output = Output(code, None)
        if checkpoint is not None:
            self._restore(checkpoint, settings)

    def add(self, packet: Packet, received_us: int, in_order: bool = False) -> str | None:
        """Take a packet, or say why it is set aside. `in_order` packets, from files, are never doubted."""
        if not len(packet.samples):
            return None
        try:
            bin_us = self._admit(packet, received_us)
        except InputError as error:
            return self._refuse(str(error))
        if self._full_scale:
            packet = replace(packet, full_scale=self._full_scale)
        self._bin_us = self._bin_us or bin_us
        if not self._knows(packet.channel):
            return self._meet(packet, received_us, in_order)
        newest_us = self._newest_us.get(packet.channel) or max(
            self._newest_us.values(), default=packet.start_us
        )
        if bin_us == self._bin_us and (in_order or packet.start_us <= newest_us + LONGEST_GAP_US):
            self._take(packet)
            if self._doubted:
                self._believe(packet.end_us + LONGEST_GAP_US)
        else:
            self._doubt(packet, bin_us, in_order)
        return None

    def drain(self, until_us: int | None = None) -> Output:
        """Close what can be closed. `until_us` promises that no earlier sample is still to come."""
        if self._newest_us:
            ends = self._newest_us.values()
            if until_us is not None:
                self._close(min(until_us, max(ends)))
            else:
                both_us = min(ends) if len(ends) == 2 else 0
                self._close(max(both_us, self._leading_us - LONGEST_LAG_US) - self._grace_us)
        if self._late:
            self._pass_late()
        output, self._output = self._output, Output(self.code, None)
        output.newest_us = min(self._newest_us.values(), default=None)
        output.set_aside, output.set_aside_why = self._set_aside, self._why
        return output

    def finish(self) -> Output:
        """The stream has ended: close even the last, unfinished block."""
        self._close_all()
        return self.drain()

    def _admit(self, packet: Packet, received_us: int) -> int:
        bin_us = bin_for(packet.rate_hz)
        if not 0 < packet.start_us <= received_us + _FUTURE_US or packet.end_us > received_us + DAY_US:
            when = format_time(packet.start_us) if abs(packet.start_us) < 2**55 else "impossibly"
            raise InputError(f"a packet is dated {when}, and it came at {format_time(received_us)}")
        if self._named and packet.channel not in self._pair:
            raise InputError(f"channel {packet.channel} is neither {self._pair[0]} nor {self._pair[1]}")
        return bin_us

    def _knows(self, channel: str) -> bool:
        """Whether `channel` is one of the station's two, or can still become one."""
        if "" in self._pair and channel not in self._pair:
            self._pair = [name or channel for name in self._pair]
        return channel in (self._pair or self._newest_us) or (not self._pair and len(self._newest_us) < 2)

    def _meet(self, packet: Packet, received_us: int, in_order: bool) -> str | None:
        """Two new channels succeed the old, as when files give way to a live feed. One alone waits."""
        self._strangers.append(packet)
        names = {stranger.channel for stranger in self._strangers}
        if len(names) == 2:
            strangers, self._strangers = self._strangers, []
            self._rename(channel_pair(names))
            for stranger in strangers:
                self.add(stranger, received_us, in_order)
        elif len(self._strangers) > _MOST_STRANGERS:
            del self._strangers[0]
            return self._refuse(f"channel {packet.channel} is a third one; name the two in the config")
        return None

    def _refuse(self, why: str) -> str:
        self._set_aside, self._why = self._set_aside + 1, why
        return why

    def _take(self, packet: Packet) -> None:
        end_us = packet.end_us
        if end_us > self._newest_us.get(packet.channel, 0):
            self._newest_us[packet.channel] = end_us
            self._leading_us = max(self._leading_us, packet.start_us)
        if self._pipeline and packet.start_us + 1 < (closed_us := self._pipeline.next_bin * self._bin_us):
            late, packet = packet.split(closed_us)
            self._late.append(late)
        if len(packet.samples):
            self._waiting.append(packet)

    def _doubt(self, packet: Packet, bin_us: int, in_order: bool) -> None:
        """One packet with a wrong date must not close the blocks before it. Half an hour of them may."""
        self._doubted.append(packet)
        if len(self._doubted) > _MOST_DOUBTED:
            del self._doubted[0]
            self._refuse("packets jump about in time or in rate")
        witnesses = {
            p.start_us: p.end_us - p.start_us
            for p in self._doubted
            if p.channel == packet.channel and 0 <= packet.start_us - p.start_us < DAY_US
            if p.rate_hz == packet.rate_hz or bin_for(p.rate_hz) == bin_us
        }
        if in_order or sum(witnesses.values()) >= LONGEST_GAP_US or len(witnesses) >= _MOST_DOUBTED // 4:
            if bin_us != self._bin_us:
                self._close_all()
                if self._late:
                    self._pass_late()
                self._bin_us, self._late_tail = bin_us, []
                if self._pipeline:
                    self._pipeline = Pipeline(bin_us, self._pipeline.next_block)
            self._believe(packet.end_us + LONGEST_GAP_US)

    def _believe(self, until_us: int) -> None:
        doubted, self._doubted = self._doubted, []
        for packet in doubted:
            if packet.start_us <= until_us and bin_for(packet.rate_hz) == self._bin_us:
                self._take(packet)
            else:
                self._doubted.append(packet)

    def _block_at(self, time_us: int) -> int:
        return (time_us + 1) // self._bin_us * self._bin_us // BLOCK_US

    def _close_all(self) -> None:
        if self._newest_us:
            end = self._block_at(max(self._newest_us.values()) - 2) + 1
            self._close(first_bin(end, self._bin_us) * self._bin_us, last=True)

    def _close(self, until_us: int, last: bool = False) -> None:
        end = self._block_at(until_us)
        if self._pipeline is None:
            first = self._block_at(min(packet.start_us for packet in self._waiting))
            if end <= first:
                return
            self._pair = self._pair or channel_pair(self._newest_us)
            self._pipeline = Pipeline(self._bin_us, first)
        while self._pipeline.next_block < end:
            pipeline = self._pipeline
            epoch_end = next((start for start, _ in self._epochs if start > pipeline.next_block), _FAR)
            stop = min(end, epoch_end, pipeline.next_block + BLOCKS_A_DAY)
            stop_bin = first_bin(stop, self._bin_us)
            if stop_bin <= pipeline.next_bin and not last:  # a gap holds the block open: look further ahead
                stop_bin = min((until_us + 1) // self._bin_us, first_bin(epoch_end, self._bin_us))
                if stop_bin <= pipeline.next_bin:
                    return
            ended = stop_bin == first_bin(epoch_end, self._bin_us)
            empty_day = self._push(pipeline, stop_bin, last=ended or (last and stop == end))
            if ended:
                self._pipeline = Pipeline(self._bin_us, epoch_end)
            elif empty_day:
                resumes = min((self._block_at(packet.start_us) for packet in self._waiting), default=end)
                pipeline.next_block = max(pipeline.next_block, min(resumes, end, epoch_end - 1))

    def _push(self, pipeline: Pipeline, stop_bin: int, last: bool) -> bool:
        """Run the bins before `stop_bin` through the pipeline. Says whether they were a day of nothing."""
        mixing = next(mixing for start, mixing in reversed(self._epochs) if start <= pipeline.next_block)
        bins, stop_us = max(stop_bin - pipeline.next_bin, 0), stop_bin * self._bin_us
        due = [packet for packet in self._waiting if packet.start_us < stop_us]
        blocks, means = pipeline.push(
            *binned(due, self._pair, pipeline.next_bin, bins, self._bin_us), mixing, last
        )
        rests = (packet.split(stop_us)[1] for packet in self._waiting if packet.end_us > stop_us)
        self._waiting = [packet for packet in rests if len(packet.samples)]
        if len(blocks):
            self._output.blocks.append(blocks)
            self._output.means.append(means)
        return not due and len(blocks) == BLOCKS_A_DAY and not pipeline.values.size

    def _pass_late(self) -> None:
        """Hand on the late samples of blocks that have been handed on.

        Those of a block that a gap still holds open must wait. The hub could not tell a mere repeat of them
        from new data, and would compute a day of blocks again, which changes their last digits.
        """
        assert self._pipeline
        open_us = first_bin(self._pipeline.next_block, self._bin_us) * self._bin_us
        parts = [packet.split(open_us) for packet in self._late]
        due, self._late = ([part[side] for part in parts if len(part[side].samples)] for side in (0, 1))
        packets = self._late_tail + due
        spans = [(self._block_at(p.start_us), self._block_at(p.time_us(len(p.samples) - 1))) for p in due]
        runs: list[list[int]] = []
        for block in sorted({block for first, last in spans for block in range(first, last + 1)}):
            if runs and runs[-1][1] == block and block % BLOCKS_A_DAY:
                runs[-1][1] += 1
            else:
                runs.append([block, block + 1])
        for first, end in runs:
            start, stop = first_bin(first, self._bin_us), first_bin(end, self._bin_us)
            values, counts = binned(packets, self._pair, start, stop - start, self._bin_us)
            self._output.late.append(Means(first, end, self._bin_us, values, counts))
        latest = {packet.channel: packet.end_us for packet in packets}
        cuts = {channel: (end_us + 1) // self._bin_us * self._bin_us for channel, end_us in latest.items()}
        tails = (p.split(cuts[p.channel])[1].split(latest[p.channel])[0] for p in packets)
        self._late_tail = list({(p.channel, p.start_us): p for p in tails if len(p.samples)}.values())

    def checkpoint(self) -> bytes:
        """All that the worker knows. Take it after a drain; keep it no sooner than that drain's output."""
        groups = (self._waiting, self._doubted, self._late_tail, self._strangers, self._late)
        packets = [[(p.channel, p.start_us, p.rate_hz, p.full_scale) for p in group] for group in groups]
        arrays = [packet.samples for group in groups for packet in group]
        if p := self._pipeline:
            arrays += [p.screen_state, p.filter_state, p.values, p.counts, p.clean, p.verdicts]
        facts = [self._pair, self._newest_us, self._leading_us, self._bin_us, self._set_aside, self._why]
        return pack([facts, packets, p.next_block if p else None], arrays)

    def _restore(self, checkpoint: bytes, settings: StationSettings) -> None:
        (facts, packets, next_block), arrays = unpack(checkpoint)
        self._pair, self._newest_us, self._leading_us, self._bin_us, self._set_aside, self._why = facts
        samples = iter(arrays)
        self._waiting, self._doubted, self._late_tail, self._strangers, self._late = (
            [
                Packet(self.code, name, start_us, rate, next(samples), scale)
                for name, start_us, rate, scale in group
            ]
            for group in [*packets, []][:5]
        )
        if next_block is not None:
            self._pipeline = Pipeline(self._bin_us, next_block, *samples)
        if settings.channels and list(settings.channels) != self._pair:
            self._rename(list(settings.channels))

    def _rename(self, pair: list[str]) -> None:
        names = dict(zip(self._pair or channel_pair(self._newest_us or pair), pair, strict=True))
        self._pair = pair
        self._newest_us = {names[channel]: end_us for channel, end_us in self._newest_us.items()}
        self._waiting, self._doubted, self._late, self._late_tail = (
            [replace(packet, channel=names.get(packet.channel, packet.channel)) for packet in group]
            for group in (self._waiting, self._doubted, self._late, self._late_tail)
        )
