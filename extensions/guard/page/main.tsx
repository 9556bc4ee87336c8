import { render } from "preact";
import { App } from "./app.tsx";
import "./guard.css";

render(<App />, document.body);
