// Both ends of a worker that answers one question at a time.

type Reply<Answer> = { answer: Answer } | { error: string };

/** In the worker. It listens at once, since a message that arrives while a module still loads would be lost. */
export function serve(answer: (question: never) => Promise<unknown>): void {
  onmessage = async (event) => {
    try {
      postMessage({ answer: await answer(event.data as never) });
    } catch (error) {
      postMessage({ error: String(error) });
    }
  };
}

/** How long a worker may go on with a question that a newer one has replaced, before it is restarted. */
const PATIENCE_MS = 1500;

/** In the page. Only the newest question is answered; the promise of a replaced one never settles. */
export class Asker<Question, Answer> {
  readonly #start: () => Worker;
  #worker: Worker | undefined;
  #busy = false;
  #next: (() => void) | undefined;
  #restart: number | undefined;

  constructor(start: () => Worker) {
    this.#start = start;
  }

  ask(question: Question): Promise<Answer> {
    return new Promise((resolve, reject) => {
      this.#next = () => {
        this.#send(question, (reply) => {
          if ("answer" in reply) resolve(reply.answer);
          else reject(new Error(reply.error));
        });
      };
      if (!this.#busy) this.#advance(false);
      else
        this.#restart ??= setTimeout(() => {
          this.#advance(true);
        }, PATIENCE_MS);
    });
  }

  #send(question: Question, settle: (reply: Reply<Answer>) => void): void {
    const finish = (reply: Reply<Answer>): void => {
      if (!this.#next) settle(reply);
      this.#advance("error" in reply);
    };
    this.#worker ??= this.#start();
    this.#worker.onmessage = (event: MessageEvent<Reply<Answer>>) => {
      finish(event.data);
    };
    this.#worker.onerror = (event) => {
      finish({ error: event.message || "the worker did not load" });
    };
    this.#worker.postMessage(question);
  }

  #advance(afresh: boolean): void {
    if (afresh) {
      this.#worker?.terminate();
      this.#worker = undefined;
    }
    clearTimeout(this.#restart);
    const next = this.#next;
    this.#next = this.#restart = undefined;
    this.#busy = next !== undefined;
    next?.();
  }
}
