// The types that the scripts in this folder share. Only the type checker reads this file.

/** An input, a textarea or an editable region. An editable region has none of the optional properties. */
type TextField = HTMLElement &
  Partial<
    Pick<
      HTMLInputElement,
      "type" | "value" | "maxLength" | "pattern" | "autocomplete" | "disabled" | "readOnly" | "labels"
    >
  >;

/** Whatever has the focus. It may be a text field, a frame, or any other element. */
type FocusedElement = TextField &
  Partial<Pick<HTMLInputElement, "selectionStart" | "selectionEnd"> & Pick<HTMLIFrameElement, "contentWindow">>;

/** A select, or an input with a picker such as a calendar. Only a select has options. */
type MenuElement =
  (HTMLSelectElement & { min?: never; max?: never }) | (HTMLInputElement & { options?: never; selectedIndex?: never });

type SecretKind = "credential" | "typed";

/** What secrets.py tells a frame. */
interface KnownSecrets {
  /** Regular expressions for the secrets that were typed on this frame's site. */
  patterns: string[];
  /** They are kept from whoever drives now. */
  is_guarded: boolean;
  /** They are a stored credential's, and so are kept from people too. */
  is_stored: boolean;
}

/** A text field as the viewer gets it. The position is in pixels of this frame's viewport. */
interface FieldInfo {
  id: string;
  x: number;
  y: number;
  width: number;
  height: number;
  label: { x: number; y: number } | null;
  mode: string;
  code: boolean;
  password: boolean;
  focused: boolean;
}

type SignInRole = "username" | "password" | "code";

/** What a frame shows of a sign-in. forms/page.py has the same shape. */
interface SignInPage {
  asks_for: (SignInRole | "fields")[];
  obstacle: "" | "captcha" | "sent_code" | "approval" | "new_password" | "letters" | "two_forms" | "other_field";
  offers_sign_out: boolean;
  code_source: "" | "sent" | "authenticator";
  is_code_optional: boolean;
  waits_for_link: boolean;
  has_banner: boolean;
  is_empty: boolean;
}

/** What the host calls, through `Frame.call` and `Frame.evaluate` in probe.py. */
interface Probe {
  beginHold(): void;
  endHold(typingIsSecret: boolean): void;
  holdsSecret(typingIsSecret: boolean): boolean;
  conceal(secrets: string[], alsoText: boolean): true;
  emptyClipboard(): void;
  isEmptyingClipboard?: boolean;
  wipe(): Promise<boolean>;
  veil(): void;
  dropCopiedSecret(): Promise<void>;
  fields(): FieldInfo[];
  revealFocus(): void;
  paste(text: string): "keys" | "insert" | Promise<"done"> | null;
  afterTimers(): Promise<boolean>;
  afterPainting(maxAgeMs: number): Promise<boolean>;
  takesDrop(): boolean;
  permissionDecided(permission: string): void;
  passkeyReady(): void;
  showsText(wanted: string): boolean;
  isAsPrinted(): boolean;
  download(url: string): void;
  focus(): { isSecret: boolean | null; hasKeyboard: boolean };
  signInPage(labels: string[]): SignInPage;
  dismissBanner(): void;
  fillSignIn(
    origins: string[],
    values: Partial<Record<SignInRole, string> & { fields: Record<string, string> }>,
  ): Promise<boolean>;
  reportSending(): void;
  submitSignIn(): Promise<boolean>;
  afterSignIn(): Record<string, string[] | string[][] | boolean>;
  hasEmptyField(): boolean;
  turnsStrangersAway(): Promise<boolean>;
  openBlankTab(): void;
  openSignIn(hosts: string[]): boolean;
  /** `secrets` are those that were typed on this origin. With null, recording ends. */
  record(secrets: string[] | null): void;
  beforePicture(secrets: string[]): Promise<{ is_covered: boolean; boxes: Record<string, number[]> }>;
  afterPicture(): void;
  view(): { offset: number[]; scale: number; window: number[] };
  /** This exists once a menu has been opened. */
  pick?(value: string): void;
}

/** What the host hears, through `Probe.on` in probe.py. */
type ReportType =
  | "acted"
  | "clipboard"
  | "copied"
  | "cursor"
  | "download"
  | "focus"
  | "form_sent"
  | "given"
  | "menu"
  | "menu_closed"
  | "passkey"
  | "permission"
  | "pointer"
  | "print"
  | "selection"
  | "shown"
  | "typed"
  | "typed_out_of_sight";

/** A listener on the window also hears the document's events. */
type PageEventMap = WindowEventMap & Pick<DocumentEventMap, "visibilitychange" | "DOMContentLoaded">;

/** The name of the events between the probe and page_apis.js. probe.py puts it at the start of each script. */
declare const CHANNEL: string;

/** The words that a script was given, as the loader of protocol/words/ writes them. words.js reads them. */
declare const WORDS: {
  patterns: Record<string, string>;
  accents: string;
  wordBreaks: string;
  sameLetters: Record<string, string>;
};

/** Playwright's code, which tools/snapshots/roles.py puts in the tools' world. */
declare const aria: Record<`getAria${"Checked" | "Disabled" | "Expanded" | "Pressed"}`, (of: Element) => unknown> &
  Record<`getAria${"Invalid" | "Level" | "Required" | "Selected"}`, (of: Element) => unknown> & {
    beginAriaCaches(): void;
    endAriaCaches(): void;
    getAriaRole(element: Element): string | null;
    getCSSContent(element: Element, part: string): string | undefined;
    nameOf(element: Element, isLeftOut: (text: Text) => boolean): string;
  };

/** The binding that probe.py adds with Runtime.addBinding. */
declare var handoverReport: ((json: string) => void) | undefined;

/** The part of the Navigation API that hints.js uses. TypeScript's DOM library does not have it yet. */
declare var navigation:
  | { addEventListener(type: "navigate", listener: (event: { downloadRequest: string | null }) => void): void }
  | undefined;
