// Runs kernels on four lanes of numbers, with lane flags, Dst rows and the replay buffer, and a clock.
// Operations are hashes, so two kernels leave the same state only if they compute the same expressions.
#include <array>
#include <cstdint>
#include <cstdio>
#include <map>
#include <utility>

using Word = std::uint64_t;
using Vector = std::array<Word, 4>;

inline Word hashed(Word a, Word b, Word c = 0, Word d = 0)
{
    Word h = 0;
    for (Word part : {a, b, c, d}) h = (h + part + 1) * 0xd6e8feb86659fd93, h ^= h >> 32;
    return h;
}

struct Core {
    Vector reg[16];
    std::map<unsigned, Vector> dst;
    std::pair<void (*)(), bool> tape[32];
    unsigned enabled, counter = 0, slot = 0, recording = 0, cycles = 0, stale = 0;
    int late = -1, next_late = -1;
    bool swapping = false, next_swapping = false, waits = false;

    void issue(void (*run)(), bool is_sfpu_work)
    {
        if (recording) {
            tape[slot++] = {run, is_sfpu_work}, recording--;
            return;
        }
        late = next_late, next_late = -1, swapping = next_swapping, next_swapping = false;
        waits = swapping && is_sfpu_work;
        run();
        cycles += 1 + waits;
    }
    Vector read(int r, bool is_seen = true)
    {
        if (r == late) is_seen && BLACKHOLE ? waits = true : ++stale;
        return reg[r];
    }
    void put(Vector &to, Word op, Vector a, Vector b = {}, Vector c = {})
    {
        for (int lane = 0; lane < 4; lane++)
            if (enabled >> lane & 1) to[lane] = hashed(op, a[lane], b[lane], c[lane]);
    }
    void test(Vector a)
    {
        for (int lane = 0; lane < 4; lane++)
            if (a[lane] % 3 == 0) enabled &= ~(1u << lane);
    }
    static Vector fresh(Word row) { return {hashed(row, 1), hashed(row, 2), hashed(row, 3), hashed(row, 4)}; }
    Vector &row(unsigned address, int mode)
    {
        unsigned index = (address + counter) >> 1;
        if (mode != (BLACKHOLE ? 7 : 3)) counter += 2;
        return dst.try_emplace(index, fresh(index + 16)).first->second;
    }
};
inline Core core;

namespace lltt {
inline void record(unsigned start, unsigned length) { core.slot = start, core.recording = length; }
inline void replay(unsigned start, unsigned length)
{
    for (unsigned i = start; i < start + length; i++) core.issue(core.tape[i].first, core.tape[i].second);
}
}  // namespace lltt

#define WORK(...) core.issue([] { Core &c = core; __VA_ARGS__; }, true)
#define TTI_SFPNOP core.issue([] {}, false)
#define TTI_INCRWC(cr, d, b, a) core.issue([] { core.counter += d; }, false)
#define TTI_SFPLOAD(d, mod, mode, at) WORK(c.put(c.reg[d], 1, c.row(at, mode)))
#define TTI_SFPSTORE(s, mod, mode, at) WORK(c.put(c.row(at, mode), 2, c.read(s)))
#define TTI_SFPLOADI(d, mod, value) WORK(c.put(c.reg[d], value, mod == 8 ? c.read(d, false) : Vector{}))
#define TTI_SFPMAD(x, y, z, d, mod) WORK(c.put(c.reg[d], 3, c.read(x), c.read(y), c.read(z)); c.next_late = d)
#define TTI_SFPMULI(value, d, mod) WORK(c.put(c.reg[d], value, c.read(d)); c.next_late = d)
#define TTI_SFPMOV(value, s, d, mod) WORK(c.put(c.reg[d], 4, c.read(s)))
#define TTI_SFPIADD(value, s, d, mod) WORK(c.put(c.reg[d], 5, c.read(s), c.read(d, s == d)); if (!(mod & 4)) c.test(c.reg[d]))
#define TTI_SFPSETCC(value, s, d, mod) WORK(c.test(c.read(s)))
#define TTI_SFPENCC(value, s, d, mod) WORK(c.enabled = 15)
#define TTI_SFPSWAP(value, s, d, mod) \
    WORK(Vector x = c.read(s, false), y = c.read(d, false); c.put(c.reg[s], 6, x, y); c.put(c.reg[d], 7, x, y); c.next_swapping = true)

// Prints a digest of the state that `kept` registers, the flags and Dst are left in, the cycles, and the stale reads.
inline void report(void (*kernel)(), unsigned kept)
{
    Word digest = 0;
    for (unsigned enabled : {15, 6}) {
        core = Core{};
        core.enabled = enabled;
        for (int r = 0; r < 16; r++) core.reg[r] = Core::fresh(r);
        kernel();
        digest = hashed(digest, core.enabled, core.counter, core.recording);
        for (int r = 0; r < 8; r++)
            for (Word lane : core.reg[r]) digest = hashed(digest, kept >> r & 1 ? lane : 0);
        for (auto &[index, row] : core.dst)
            for (Word lane : row) digest = hashed(digest, index, lane);
    }
    std::printf("%llx %u %u\n", (unsigned long long)digest, core.cycles, core.stale);
}
