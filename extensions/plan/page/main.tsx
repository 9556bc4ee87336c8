import { render } from "preact";
import { App } from "./app.tsx";
import "./review.css";

render(<App />, document.body);
