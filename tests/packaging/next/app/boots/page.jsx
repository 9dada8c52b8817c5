export default function Boots() {
  return <h1>All our boots</h1>;
}
