// The JSON messages on the websockets, as types. Only the type checker reads this file: no page loads it.

// 1. The sockets that keep pages up to date. The server's side is handover/web/tasks/live.py.

/**
 * The parts of a page that changed, and the page's whole state. `html` maps an element's id to its new content.
 * @template State
 * @typedef {{ type: "view", html: Record<string, string>, state: State }} ViewMessage
 */

/**
 * @typedef {object} AlertsState
 * @property {WaitingQuestion[]} waiting The questions that this person should look at.
 * @property {boolean} notifies Whether this person has turned browser notifications on in their settings.
 */

/** @typedef {{ tag: string, title: string, body: string, url: string }} WaitingQuestion */

/**
 * @typedef {object} ConversationState
 * @property {string | null} space The id of the space that the viewer shows.
 * @property {string | null} kind That space's kind, such as "desktop".
 * @property {boolean} holding Whether this person has control of that space.
 * @property {boolean} paused Whether the agent is stopped for a hand-off.
 * @property {string | null} newest_message The id of the last message.
 * @property {string[]} questions The ids of the questions that wait for an answer.
 * @property {string[]} cards The ids of the pending choices, texts and approvals.
 * @property {string} closed_because Why the composer is disabled, or "" if it is not.
 * @property {Record<string, string>} progress Each running task's progress text, by task id.
 */

/**
 * @typedef {ViewMessage<ConversationState>
 *   | { type: "user_progress", task: string, text: string }
 * } ConversationMessage
 */

// 2. What the viewer receives, from handover/web/spaces/viewer.py and handover/host/viewer/.
// Pictures arrive on the same socket as binary messages, which viewer/painter.js reads.

/**
 * @typedef {ControlState
 *   | PageInfo
 *   | { type: "tick", tick: number }
 *   | { type: "cursor", shape: string }
 *   | { type: "selection", text: string }
 *   | { type: "clipboard", text: string }
 *   | { type: "focus" }
 *   | { type: "fields", fields: Field[] }
 *   | { type: "notice", text: string, pdf?: string }
 *   | { type: "sound", samples: string }
 *   | { type: "synced" }
 * } ToViewer
 */

/**
 * @typedef {object} ControlState
 * @property {"state"} type
 * @property {"yes" | "claims" | "no"} input Whether this person's input reaches the page. With "claims", they do not
 *   have control yet, and their first click or key takes it.
 * @property {string | null} hidden_by The name of another person who has control. Only that person sees the page.
 * @property {number | null} [released_in] The seconds until a holder who has long done nothing loses control.
 */

/**
 * @typedef {object} PageInfo
 * @property {"page"} type
 * @property {string} origin
 * @property {string} url Only the person who has control gets the query string.
 * @property {boolean} loading
 * @property {string} document This changes with each new page.
 * @property {PageLayout | null} layout
 * @property {boolean} has_sound
 * @property {boolean} waiting The agent's last action has yet to finish, so nobody's input is taken.
 * @property {boolean} changing_browser A sealed browser is being opened or closed, so nobody's input is taken.
 * @property {boolean} waits_for_room The sealed browser opens once its host has a place for it.
 * @property {{ origins: string[] } | null} seal Set if this is a sealed browser, with the origins that got a secret.
 * @property {LendingInfo | null} [lending] For the holder, once a sign-in has met more than one site.
 * @property {string | null} problem Why the page could not be loaded, or what it could not do.
 * @property {boolean} needs_reload The problem is that the page has crashed or hangs.
 * @property {Prompt | null} prompt
 * @property {Tab[]} tabs
 */

/**
 * The sites whose login the agent gets; one that it gets only if the sign-in ends there; and those that may be added.
 * @typedef {{ sites: string[], if_done_here: string, others: { site: string, lent: boolean }[] }} LendingInfo
 */

/**
 * How the page is drawn for its holder, if not as the agent has it.
 * @typedef {object} PageLayout
 * @property {number} width In CSS pixels.
 * @property {number} ratio The picture's pixels for one of those.
 * @property {boolean} fitted Whether the page has the size of the holder's screen.
 */

/** @typedef {{ id: string, title: string, origin: string, active: boolean }} Tab */

/**
 * Something that the remote page asks for and that is not part of its picture.
 * @typedef {object} Prompt
 * @property {number} id
 * @property {string} kind "alert", "confirm", "prompt", "beforeunload", "authentication", "file", "permission",
 *   "select", or the type of an input whose picker is open, such as "date".
 * @property {string} origin
 * @property {string} [message]
 * @property {string} [default] The value to start with.
 * @property {boolean} [multiple] For "file": whether the page takes several files.
 * @property {boolean} [folder] For "file": whether the page wants a folder.
 * @property {boolean} [can_remember] For "authentication": whether the space has a profile to keep it in.
 * @property {string} [min] For a picker.
 * @property {string} [max] For a picker.
 * @property {MenuOption[]} [options] For "select".
 */

/** @typedef {{ value: string, label: string, group?: string, disabled: boolean }} MenuOption */

/** @typedef {{ x: number, y: number }} PagePoint A position in the remote page's CSS pixels. */

/** @typedef {PagePoint & { width: number, height: number }} PageRect */

/**
 * A text field of the remote page. `mode` is a value for the inputmode attribute, and `code` marks a one-time code.
 * `label` is where its label starts, counted from the field's own corner.
 * @typedef {PageRect & {
 *   id: string, mode: string, password: boolean, code: boolean, focused: boolean, label?: PagePoint | null
 * }} Field
 */

// 3. What the viewer sends. handover/protocol/viewer_messages.py validates it, and anything else closes the socket.

/**
 * `buttons` has the bits of MouseEvent.buttons. `modifiers` has the bits that viewer/input/keys.js defines.
 * @typedef {{ type: "ack", seq: number }
 *   | { type: "tock", tick: number }
 *   | { type: "visible", visible: boolean }
 *   | { type: "listen", on: boolean }
 *   | { type: "screen", ratio: number, width?: number, height?: number }
 *   | { type: "pointer", x: number, y: number, buttons: number, modifiers?: number }
 *   | { type: "wheel", x: number, y: number, dx: number, dy: number }
 *   | { type: "key", down: boolean, key: string, code?: string, modifiers?: number }
 *   | { type: "text" | "paste", text: string }
 *   | { type: "go", url: string }
 *   | { type: "drop", x: number, y: number, files: string[] }
 *   | { type: "select_tab" | "close_tab", tab: string }
 *   | { type: "lend", site: string, lent: boolean }
 *   | ({ type: "reply", prompt: number } & Answer)
 *   | { type: NavigationSignal | "let_go" | "fields" | "sync" | "still_here" }
 * } FromViewer
 */

/** @typedef {"back" | "forward" | "reload"} NavigationSignal */

/**
 * @typedef {object} Answer
 * @property {boolean} accept
 * @property {string} [text]
 * @property {string} [username]
 * @property {string} [password]
 * @property {boolean} [remember]
 * @property {string[]} [files] Ids of the space's files.
 * @property {string[]} [paths] For a folder: where each of those files is in it.
 */

/** @typedef {(message: FromViewer) => void} Send */

export {};
