// The types of the scripts in this folder. Only the type checker reads this file.

declare function countClosedRoots(): number;
declare function handoverMessage(payload: string): void;

/** What an element was like when it was last looked at. One that does not show has no text, state or children. */
interface Copy {
  element: Element;
  above: Copy | null;
  depth: number;
  shows: boolean;
  /** Its own text, without that of the elements in it. */
  text: string;
  /** A person can see that text, so it may be quoted. */
  isSeen: boolean;
  state: string;
  /** Those of its classes that name a state. */
  classes: string;
  value: string;
  children: Copy[];
  /** It is no longer part of the page's copy. */
  isDropped?: boolean;
}

/** How the page differs from its copy. */
interface Differences {
  added: Copy[];
  removed: Copy[];
  /** `isSorted` says that its children have another order. */
  altered: { copy: Copy; old: Copy; isSorted: boolean }[];
  /** New elements that took the place of others with the same text. */
  redrawn: Copy[];
}

type FindingKind = "earlier" | "meanwhile" | "redrawn" | "message" | "invalid" | "dialog" | "new" | "changed";

/** An element that is worth telling of. The host has it written as a snapshot would. */
interface Finding {
  kind: FindingKind;
  element?: Element;
  /** Why a field is not valid. With no element: a message that has gone, or loose text in a large element. */
  text?: string;
  /** The text is no longer on the page. */
  is_gone?: boolean;
  /** The states that it had and has by its classes. */
  classes?: [string, string];
  /** Only its own line has changed. */
  own_line?: boolean;
}
