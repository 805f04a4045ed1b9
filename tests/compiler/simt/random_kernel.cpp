#include "tests/compiler/simt/random_kernel.h"

#include <algorithm>
#include <array>
#include <functional>
#include <random>

namespace booth {
namespace {

using Word = uint32_t;
constexpr Word variables = 5;
constexpr Word inputs = 512;
constexpr Word sum_count = 8;
constexpr Word deepest = 4;

struct Thread {
  Word x, y, z, number, block;
  std::array<Word, variables> v{};
  std::array<Word, 8> own{};
  std::array<Word, deepest + 1> counters{};
  enum { running, broke, continued, returned } state = running;
};
using Threads = std::vector<Thread*>;

// Each piece of a kernel is its text together with its meaning.
struct Expression {
  std::string text;
  std::function<Word(const Thread&)> value;
};
struct Statement {
  std::string text;
  std::function<void(const Threads&)> run;
};

struct Binary {
  const char* form;
  Word (*value)(Word, Word);
};
constexpr Binary binaries[] = {
    {"({} + {})", [](Word a, Word b) { return a + b; }},
    {"({} + {})", [](Word a, Word b) { return a + b; }},
    {"({} - {})", [](Word a, Word b) { return a - b; }},
    {"({} * {})", [](Word a, Word b) { return a * b; }},
    {"({} & {})", [](Word a, Word b) { return a & b; }},
    {"({} | {})", [](Word a, Word b) { return a | b; }},
    {"({} ^ {})", [](Word a, Word b) { return a ^ b; }},
    {"({} << ({} & 7))", [](Word a, Word b) { return a << (b & 7); }},
    {"({} >> ({} & 7))", [](Word a, Word b) { return a >> (b & 7); }},
    {"unsigned(int({}) >> ({} & 7))", [](Word a, Word b) { return Word(int(a) >> (b & 7)); }},
    {"({} / ({} | 1))", [](Word a, Word b) { return a / (b | 1); }},
    {"({} % ({} | 1))", [](Word a, Word b) { return a % (b | 1); }},
    {"unsigned(int({}) / int(({} & 255) + 1))",
     [](Word a, Word b) { return Word(int(a) / int((b & 255) + 1)); }},
    {"unsigned(int({}) % int(({} & 255) + 1))",
     [](Word a, Word b) { return Word(int(a) % int((b & 255) + 1)); }},
    {"min({}, {})", [](Word a, Word b) { return std::min(a, b); }},
    {"unsigned(max(int({}), int({})))",
     [](Word a, Word b) { return Word(std::max(int(a), int(b))); }},
    {"unsigned((signed char)({} + {}))", [](Word a, Word b) { return Word(int8_t(a + b)); }},
    {"unsigned((unsigned short)({} - {}))", [](Word a, Word b) { return Word(uint16_t(a - b)); }},
    {"unsigned(((long long)int({}) + {}) >> 24)",
     [](Word a, Word b) { return Word((int64_t{int(a)} + b) >> 24); }},
};
constexpr Binary comparisons[] = {
    {"({} < {})", [](Word a, Word b) -> Word { return a < b; }},
    {"(int({}) >= int({}))", [](Word a, Word b) -> Word { return int(a) >= int(b); }},
    {"({} != {})", [](Word a, Word b) -> Word { return a != b; }},
    {"(({} + {}) % 3 == 0)", [](Word a, Word b) -> Word { return (a + b) % 3 == 0; }},
    {"((({} ^ {}) & 4) != 0)", [](Word a, Word b) -> Word { return ((a ^ b) & 4) != 0; }},
};
constexpr Word constants[] = {0,   1,          2,          3,          4,         7,  8,
                              15,  16,         31,         32,         40,        64, 100,
                              255, 0x7ffffffb, 0x80000000, 0xfffffffc, 0xffffffff};
constexpr Extent blocks[] = {{1},    {3},       {7},       {8},     {9},      {33},
                             {64},   {100},     {128},     {16, 4}, {16, 16}, {32, 4},
                             {2, 9}, {5, 3, 2}, {8, 4, 2}, {24, 2}};

Threads where(const Threads& threads, const std::function<bool(const Thread&)>& wanted) {
  Threads found;
  std::ranges::copy_if(threads, std::back_inserter(found), [&](Thread* t) { return wanted(*t); });
  return found;
}

Statement each(std::string text, const std::function<void(Thread&)>& effect) {
  return {std::move(text), [effect](const Threads& threads) {
            for (Thread* thread : threads) effect(*thread);
          }};
}

class Generator {
 public:
  explicit Generator(uint32_t seed) : random_(seed) {}

  RandomKernel generate() {
    kernel_.block = pick(blocks);
    kernel_.grid = {1 + below(3)};
    kernel_.p = pick(constants);
    kernel_.q = below(70);
    threads_ = kernel_.block.count();
    talk_ = static_cast<Talk>(below(4));
    if (talk_ == Talk::shuffles && threads_ % 32 != 0) talk_ = Talk::exchanges;
    for (Word index = 0; index < inputs; ++index) {
      kernel_.in.push_back(below(2) ? below(64) : random_());
    }
    kernel_.out.resize(kernel_.grid.x * threads_ * variables);
    kernel_.sums.resize(sum_count);

    const Statement body = sequence({.together = true}, 5 + below(5));
    const Statement ending = stores();
    kernel_.source = fmt::format(R"(
__global__ void drawn(const unsigned* in, unsigned* out, unsigned* sums, unsigned p, unsigned q) {{
__shared__ unsigned s[{0}];
const unsigned t = threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z);
const unsigned i = blockIdx.x * {0} + t;
unsigned v0 = i, v1 = threadIdx.x, v2 = q, v3 = 0, v4 = in[t], own[8] = {{}};
s[t] = 0;
{1}{2}}})",
                                 threads_, body.text, ending.text);
    for (Word block = 0; block < kernel_.grid.x; ++block) run_block(block, body, ending);
    return kernel_;
  }

 private:
  // How a kernel's threads wait for each other.
  enum class Talk { never, exchanges, barriers_anywhere, shuffles };
  struct Context {
    Word depth = 0;
    Word loops = 0;
    bool together = false;  // Every thread that has not returned is here.
    bool may_leave_loop = false;
  };

  Word below(Word end) { return random_() % end; }
  template <class T, size_t Count>
  const T& pick(const T (&choices)[Count]) {
    return choices[below(Count)];
  }
  Word global(const Thread& thread) const { return thread.block * threads_ + thread.number; }

  void run_block(Word block, const Statement& body, const Statement& ending) {
    const Extent shape = kernel_.block;
    std::vector<Thread> threads;
    for (Word t = 0; t < threads_; ++t) {
      Thread thread{t % shape.x, t / shape.x % shape.y, t / shape.x / shape.y, t, block};
      thread.v = {global(thread), thread.x, kernel_.q, 0, kernel_.in[t]};
      threads.push_back(thread);
    }
    Threads all;
    for (Thread& thread : threads) all.push_back(&thread);
    shared_.assign(threads_, 0);
    body.run(all);
    ending.run(where(all, [](const Thread& t) { return t.state == Thread::running; }));
  }

  Expression leaf(const Context& context, bool uniform) {
    const Word index = below(variables);
    const Word loop = below(std::max(context.loops, 1U));
    switch (below(uniform ? 5 : 12)) {
      case 0: return {"p", [this](const Thread&) { return kernel_.p; }};
      case 1: return {"q", [this](const Thread&) { return kernel_.q; }};
      case 2: return {"blockIdx.x", [](const Thread& t) { return t.block; }};
      case 3:
      case 4: {
        const Word number = pick(constants);
        return {fmt::format("{}u", number), [number](const Thread&) { return number; }};
      }
      case 5: return {"threadIdx.x", [](const Thread& t) { return t.x; }};
      case 6: return {"threadIdx.y", [](const Thread& t) { return t.y; }};
      case 7: return {"i", [this](const Thread& t) { return global(t); }};
      case 8:
        if (context.loops == 0) return {"t", [](const Thread& t) { return t.number; }};
        return {fmt::format("k{}", loop), [loop](const Thread& t) { return t.counters[loop]; }};
      default: return {fmt::format("v{}", index), [index](const Thread& t) { return t.v[index]; }};
    }
  }

  Expression combine(const Binary& binary, const Context& context, bool uniform, Word size) {
    const Expression a = expression(context, uniform, size);
    const Expression b = expression(context, uniform || below(2), size / 2);
    return {fmt::format(fmt::runtime(binary.form), a.text, b.text),
            [=](const Thread& t) { return binary.value(a.value(t), b.value(t)); }};
  }

  Expression condition(const Context& context, bool uniform) {
    return combine(pick(comparisons), context, uniform, below(2));
  }

  Expression record_fields(const Context& context) {
    const Word fields = 2 + below(3);
    const Word first = below(fields);
    const Word second = below(fields);
    const Expression record = leaf(context, false);
    return {fmt::format("(in[{3} % 128 * {0} + {1}] - 3 * in[{3} % 128 * {0} + {2}])", fields,
                        first, second, record.text),
            [=, this](const Thread& t) {
              const Word* at = &kernel_.in[record.value(t) % 128 * fields];
              return at[first] - 3 * at[second];
            }};
  }

  Expression expression(const Context& context, bool uniform, Word size) {
    if (size == 0) return leaf(context, uniform);
    const Word kind = below(uniform ? 9 : 13);
    if (kind == 12) return record_fields(context);
    if (kind < 7) return combine(pick(binaries), context, uniform, size - 1);
    const Expression a = expression(context, uniform, size - 1);
    const auto input = [this, a](const Thread& t) {
      return a.value(t) < inputs ? kernel_.in[a.value(t)] : 5;
    };
    switch (kind) {
      case 7:
        return {fmt::format("in[{} % {}]", a.text, inputs),
                [this, a](const Thread& t) { return kernel_.in[a.value(t) % inputs]; }};
      case 8: {
        const Expression test = condition(context, uniform);
        const Expression b = expression(context, uniform, size - 1);
        return {fmt::format("({} ? {} : {})", test.text, a.text, b.text),
                [=](const Thread& t) { return test.value(t) ? a.value(t) : b.value(t); }};
      }
      case 9: return {fmt::format("({0} < {1} ? in[{0}] : 5u)", a.text, inputs), input};
      case 10:
        return {
            fmt::format("(int({0}) >= 0 && int({0}) < {1} ? in[int({0})] : 5u)", a.text, inputs),
            input};
      default:
        return {fmt::format("own[{} & 7]", a.text),
                [a](const Thread& t) { return t.own[a.value(t) & 7]; }};
    }
  }

  Statement stores() {
    const Word total = kernel_.grid.x * threads_;
    const Word layout = below(3);
    const char* forms[] = {"{0} * {1} + i", "i * {2} + {0}", "{0} * {1} + {1} - 1 - i"};
    std::string text;
    for (Word index = 0; index < variables; ++index) {
      text += fmt::format("out[{}] = v{};\n",
                          fmt::format(fmt::runtime(forms[layout]), index, total, variables), index);
    }
    return each(text, [=, this](Thread& t) {
      for (Word index = 0; index < variables; ++index) {
        const Word places[] = {index * total + global(t), global(t) * variables + index,
                               index * total + total - 1 - global(t)};
        kernel_.out[places[layout]] = t.v[index];
      }
    });
  }

  Statement sequence(const Context& context, Word length) {
    std::vector<Statement> parts;
    std::string text;
    while (parts.size() < length) text += parts.emplace_back(statement(context)).text;
    return {
        text, [parts](const Threads& threads) {
          for (const Statement& part : parts) {
            part.run(where(threads, [](const Thread& t) { return t.state == Thread::running; }));
          }
        }};
  }

  Statement branch(Context context) {
    const bool uniform = below(3) == 0;
    const Expression test = condition(context, uniform);
    ++context.depth;
    context.together = context.together && uniform;
    const Statement yes = sequence(context, 1 + below(2));
    const Statement no = sequence(context, below(3));
    return {fmt::format("if {} {{\n{}}} else {{\n{}}}\n", test.text, yes.text, no.text),
            [=](const Threads& threads) {
              const Threads others =
                  where(threads, [&](const Thread& t) { return !test.value(t); });
              yes.run(where(threads, test.value));
              no.run(others);
            }};
  }

  Statement loop(Context context) {
    const bool uniform = below(2) == 0;
    // As in a grid-stride loop, the counter may start at the thread's number and run up to a bound.
    const bool strides = !uniform && below(2) == 0;
    const Expression first = strides
                                 ? Expression{"threadIdx.x", [](const Thread& t) { return t.x; }}
                                 : expression(context, uniform, below(2));
    const Expression trips = expression(context, uniform || strides, 1);
    const Word level = context.loops++;
    const Word step = strides ? kernel_.block.x : pick({1U, 1U, 8U, 100U});
    ++context.depth;
    context.may_leave_loop = below(2) == 0;
    context.together = context.together && uniform && !context.may_leave_loop;
    const Statement body = sequence(context, 1 + below(3));
    const char* form = strides ? "for (unsigned k{0} = {1}, n{0} = {2} % (4 * {3}); k{0} < n{0}; "
                                 "k{0} += {3}) {{\n{4}}}\n"
                               : "for (unsigned k{0} = {1}, n{0} = {2} % 5; n{0} > 0; --n{0}, k{0} "
                                 "+= {3}) {{\n{4}}}\n";
    return {fmt::format(fmt::runtime(form), level, first.text, trips.text, step, body.text),
            [=, this](const Threads& threads) {
              std::vector<Word> left(threads_);
              for (Thread* t : threads) {
                const Word count = trips.value(*t);
                left[t->number] =
                    strides ? (count % (4 * step) + step - 1 - t->x) / step : count % 5;
              }
              for (Thread* t : threads) t->counters[level] = first.value(*t);
              for (Word trip = 0; trip < 5; ++trip) {
                body.run(where(threads, [&](const Thread& t) { return trip < left[t.number]; }));
                for (Thread* t : threads) {
                  if (t->state == Thread::continued) t->state = Thread::running;
                  t->counters[level] += step;
                }
              }
              for (Thread* t : threads) {
                if (t->state == Thread::broke) t->state = Thread::running;
              }
            }};
  }

  Statement jump(const Context& context) {
    const Expression test = condition(context, below(4) == 0);
    const Word kind = context.may_leave_loop ? below(3) : 2;
    if (kind == 2 && (talk_ == Talk::shuffles || below(3) != 0)) return assignment(context);
    const char* words[] = {"break", "continue", "return"};
    return each(fmt::format("if {} {};\n", test.text, words[kind]), [=](Thread& t) {
      if (test.value(t)) t.state = static_cast<decltype(t.state)>(Thread::broke + kind);
    });
  }

  Statement assignment(const Context& context) {
    const Word index = below(variables);
    const Expression value = expression(context, below(8) == 0, 1 + below(3));
    const bool adds = below(2) == 0;
    return each(fmt::format("v{} {}= {};\n", index, adds ? "+" : "", value.text),
                [=](Thread& t) { t.v[index] = (adds ? t.v[index] : 0) + value.value(t); });
  }

  Statement talk(const Context& context) {
    if (talk_ == Talk::barriers_anywhere) return each("__syncthreads();\n", [](Thread&) {});
    if (talk_ == Talk::never || !context.together) return assignment(context);
    const Word index = below(variables);
    const Expression sent = expression(context, false, 1);
    const Expression from = expression(context, below(4) == 0, 1);
    const bool in_warp = talk_ == Talk::shuffles && below(3) != 0;
    const char* form = in_warp
                           ? "v{0} = __shfl_sync(~0u, {1}, {2} % 32);\n"
                           : "s[t] = {1}; __syncthreads(); v{0} = s[{2} % {3}]; __syncthreads();\n";
    return {fmt::format(fmt::runtime(form), index, sent.text, from.text, threads_),
            [=, this](const Threads& threads) {
              std::vector<Word> registers(threads_);
              std::vector<Word>& board = in_warp ? registers : shared_;
              for (Thread* t : threads) board[t->number] = sent.value(*t);
              for (Thread* t : threads) {
                t->v[index] = board[in_warp ? t->number / 32 * 32 + from.value(*t) % 32
                                            : from.value(*t) % threads_];
              }
            }};
  }

  Statement memory_update(const Context& context) {
    const Expression at = expression(context, below(2) == 0, 1);
    const Expression value = expression(context, false, 1);
    if (below(2) == 0) {
      return each(fmt::format("own[{} & 7] = {};\n", at.text, value.text),
                  [=](Thread& t) { t.own[at.value(t) & 7] = value.value(t); });
    }
    return each(fmt::format("atomicAdd(&sums[{} % {}], {});\n", at.text, sum_count, value.text),
                [=, this](Thread& t) { kernel_.sums[at.value(t) % sum_count] += value.value(t); });
  }

  Statement statement(const Context& context) {
    switch (below(context.depth < deepest - 1 ? 10 : 6)) {
      case 0: return talk(context);
      case 1: return jump(context);
      case 2: return memory_update(context);
      case 3: return below(2) == 0 ? talk(context) : assignment(context);
      case 4:
      case 5: return assignment(context);
      case 6:
      case 7: return branch(context);
      default: return loop(context);
    }
  }

  std::mt19937 random_;
  RandomKernel kernel_;
  Word threads_ = 0;
  Talk talk_ = Talk::never;
  std::vector<Word> shared_;
};

}  // namespace

RandomKernel random_kernel(uint32_t seed) { return Generator(seed).generate(); }

}  // namespace booth
