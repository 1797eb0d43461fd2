"""A small file in each language, and the names that it defines."""

PYTHON = """\
import typing as t

LIMIT, (LOW, HIGH) = 10, (1, 2)

class Command(Base):
    '''Runs something.'''
    name: str = "run"

    @t.overload
    def invoke(self, ctx: int) -> int: ...
    def invoke(self, ctx):
        total = ctx.size + 1
        def report():
            raise Failure(f"no such command: {ctx!r:>{total}}")
        return self.parser.parse(total * 2, report)

if t.TYPE_CHECKING:
    type Pair[T] = tuple[T, T] | None
"""
JAVASCRIPT = """\
export const LIMIT = 10,
  retry = async (job) => job.tries < LIMIT && `again ${job.id}`;
export default class Queue extends Base {
  #size = 0;
  static of(...jobs) { return new Queue(jobs, /a+b/gi); }
}
Queue.prototype.drain = function () { for (let i = 0; i < 3; i++) this.pop(); };
exports.api = {
  get(key) { return <Row id="a">Hello {key}</Row>; },
};
(function () {
  function hidden() { return 1; }
})();
"""
TYPESCRIPT = """\
export function parse(text: string): Job;
export function parse(text: any) { return JSON.parse(text) as Job; }
export interface Job {
  run(tries?: number): void;
}
type State = "new" | "done";
enum Level {
  Low = 1,
  High,
}
namespace Jobs {
  export abstract class Runner<T> {
    @logged()
    start(job: T) { return job!.id + 1; }
  }
}
"""
GO = """\
package jobs

const (
	Low Level = iota + 1
	High
)

//go:embed page.html
var page string

type (
	Queue[T any] struct{ items []T `json:"items"` }
	Runner interface {
		Run() error
	}
)

func (q *Queue[T]) Push(item T) int {
	q.items = append(q.items, item)
	return len(q.items) - 1
}
"""
RUST = """\
const LIMIT: usize = 10;
#[derive(Debug)]
pub struct Queue<T> { items: Vec<T> }
enum Level {
    Low,
}
impl<T> fmt::Display for Queue<T> {
    fn fmt(&self, f: &mut Formatter) -> Result { write!(f, r#"{} "jobs""#, self.len() + 1) }
}
mod util {
    #[cfg(unix)]
    fn home() -> u8 { 1 }
    #[cfg(windows)]
    fn home() -> u8 { 2 }
}
macro_rules! twice { ($x:expr) => { $x * 2 }; }
"""
JAVA = """\
public class Queue {
    static final int LIMIT = 10,
        SPARE = 2;
    Queue() { this.size = 0; }
    @Override
    public void push(Job job) { items.add(job, "last"); }
    void push(int id) { push(new Job(id + 1)); }
    enum Level {
        LOW
    }
}
"""
RUBY = """\
module Jobs
  class Queue < Base
    HELP = <<~TEXT
      Runs 3 jobs
    TEXT
    attr_reader :size
    def self.of(*jobs) = new(jobs, limit: 10)
    private def empty?
      size == 0 && log("empty #{name}")
    end
    class << self
      def reset; @all = %w[a b]; end
    end
  end
end
"""
C = """\
#define TWICE(x) ((x) * 2)
typedef struct queue {
    int size;
} queue_t;
enum {
    LOW = 1,
    HIGH
};
static int limit = 10,
    *spare;
char *(*handler)(int);
const char *name(queue_t *q) { return q->size > 0 ? lookup("jobs") : 0; }
"""
CPP = """\
namespace jobs {
template <typename T>
class Queue {
    void push(T item);
    bool operator==(const Queue &other) const { return size == other.size; }
};
template <typename T>
void Queue<T>::push(T item) { items.insert(item, R"(a "b")"); }
Queue::~Queue() { clear(0); }
using Id = long;
}
"""

SAMPLES = {
    "a.py": (
        PYTHON,
        "LIMIT LOW HIGH Command Command.name Command.invoke Command.invoke.report Pair",
    ),
    "a.jsx": (JAVASCRIPT, "LIMIT retry Queue Queue.#size Queue.of Queue.drain api api.get hidden"),
    "a.ts": (
        TYPESCRIPT,
        "parse Job Job.run State Level Level.Low Level.High Jobs Jobs.Runner Jobs.Runner.start",
    ),
    "a.tsx": ("const Row = <T,>(p: T) => <b>{p}</b>;\n", "Row"),
    "a.go": (GO, "Low High page Queue Runner Runner.Run Queue.Push"),
    "a.rs": (RUST, "LIMIT Queue Level Level.Low Queue.fmt util util.home twice"),
    "A.java": (
        JAVA,
        "Queue Queue.LIMIT Queue.SPARE Queue.Queue Queue.push Queue.Level Queue.Level.LOW",
    ),
    "a.rb": (
        RUBY,
        "Jobs Jobs.Queue Jobs.Queue.HELP Jobs.Queue.size Jobs.Queue.of Jobs.Queue.empty? "
        "Jobs.Queue.reset",
    ),
    "a.c": (C, "TWICE queue queue.size queue_t LOW HIGH limit spare handler name"),
    "a.cpp": (CPP, "jobs.Queue jobs.Queue.push jobs.Queue.operator== jobs.Queue.~Queue jobs.Id"),
}
