import { follow, sendOnEnter, show } from "./live.js";

follow("/ws/inbox", (message) => show(message.html));
sendOnEnter(document.querySelector(".composer textarea"));
