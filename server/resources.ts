interface Resource {
  close(): Promise<void> | void;
}

/** Closes things in the reverse of their order of opening, all of them even if one fails. */
export class Resources {
  readonly #open: Resource[] = [];
  #closed: Promise<void> | undefined;

  add<T extends Resource>(resource: T): T {
    this.#open.push(resource);
    return resource;
  }

  close(): Promise<void> {
    return (this.#closed ??= this.#closeRest());
  }

  async #closeRest(): Promise<void> {
    try {
      await this.#open.pop()?.close();
    } finally {
      if (this.#open.length > 0) await this.#closeRest();
    }
  }
}
