"""A store that SFPLOADMACRO schedules so late that the FPU has been let back into Dst: its delay sets the gap."""

from hazard_audit.analysis.effects import Effects
from hazard_audit.analysis.rows import Pending, Row
from hazard_audit.isa.units import Unit


class LateStore(Row):
    def opened_by(self, producer: Effects) -> Pending | None:
        store = producer.scheduled_store
        is_late = store and (store.counts_instructions or store.delay > self.rule.numbers["longest_safe_delay"])
        return super().opened_by(producer) if is_late else None

    def gap_of(self, producer: Effects) -> int | None:
        store = producer.scheduled_store
        assert store
        return store.delay + (self.rule.numbers["after_drain"] if store.counts_instructions else self.gap or 0)

    def slots_filled(self, pending: Pending, follower: Effects) -> int:
        store = pending.producer.scheduled_store
        is_draining = store and store.counts_instructions and pending.age < store.delay
        return int(follower.unit is Unit.SFPU) if is_draining else follower.slots
