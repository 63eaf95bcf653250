"""The vocabulary of the ledger. An account's value is its key in `summary --json`."""

from enum import IntEnum, StrEnum

from viewer.support.i18n import N_, _


class Account(StrEnum):
    USEFUL = "useful"
    OVERHEAD = "overhead"
    TRANSFER = "transfer"
    WAITING = "waiting_for_peer"
    IDLE = "idle"
    NOT_RECORDED = "not_recorded"

    @property
    def label(self) -> str:
        return _(_ACCOUNT_TEXTS[self][0])

    @property
    def definition(self) -> str:
        return _(_ACCOUNT_TEXTS[self][1])


class Entry(IntEnum):
    """What a stretch of time went into. The tens digit is its account."""

    MODEL = 0
    ENCODER = 1
    SAMPLING = 2

    CONVERSION = 10
    AI_CPU = 11
    DUMMY_BATCH = 12

    COLLECTIVE = 20
    EXCHANGE = 21  # of tokens between experts

    COLLECTIVE_WAIT = 30
    EXCHANGE_WAIT = 31
    LATE_RANK = 32  # either of these, where the other ranks show who was late
    AGREEMENT = 33  # a collective between the ranks' hosts
    PIPELINE = 34
    KV_TRANSFER = 35  # a request's cache has not arrived, so no step can run
    KV_CONNECTOR = 36  # a step stands still in the connector

    IDLE = 40  # nothing is known beyond its cause
    NO_REQUEST = 41
    FRONTEND = 42
    ENGINE_PAUSE = 43  # no step came, although requests were running
    NEXT_STEP = 44  # a worker waits for its engine
    STRUCTURED_OUTPUT = 45
    BLOCKED = 46  # on a lock, a socket or a timer
    SYNCHRONISATION = 47  # in the middle of a step
    READ_BACK = 48  # at the end of a step, and not for its tokens

    LOST_KERNELS = 50
    IMPOSSIBLE_DURATION = 51
    NO_DEVICE_DATA = 52

    @property
    def account(self) -> Account:
        return ACCOUNTS[self // ENTRIES_PER_ACCOUNT]


ACCOUNTS = tuple(Account)
ENTRIES_PER_ACCOUNT = 10

_ACCOUNT_TEXTS = {
    Account.USEFUL: (N_("Useful work"), N_("Kernels that serve requests.")),
    Account.OVERHEAD: (
        N_("Overhead work"),
        N_("Format conversions, dummy batches and AI CPU kernels, while no other work runs."),
    ),
    Account.TRANSFER: (N_("Data transfer"), N_("Communication that moves data while nothing is computed.")),
    Account.WAITING: (
        N_("Waiting for a peer"),
        N_("Waiting for another rank, a pipeline stage or a KV cache that is kept elsewhere."),
    ),
    Account.IDLE: (N_("Idle"), N_("The device had nothing to run, and waited for no peer.")),
    Account.NOT_RECORDED: (
        N_("Not recorded"),
        N_("The profiler lost its records here, or wrote times that cannot be true."),
    ),
}
