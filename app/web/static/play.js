import { startPlayer } from "./player.js";

const { session } = await startPlayer();
session.play();
