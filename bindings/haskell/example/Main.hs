import Cyanea
import System.Exit (die)
import System.Timeout (timeout)

problem :: String
problem =
  "(set-logic LIA)\
  \(synth-fun twice ((x Int)) Int)\
  \(declare-var x Int)\
  \(constraint (= (twice x) (+ x x)))"

main :: IO ()
main = do
  selector <- newSelector [] []
  query <- parseQuery problem
  answer <- timeout 60000000 (solve selector query defaultBudget Nothing)
  case answer of
    Just response | outcome response == Solved -> putStrLn (responseText response)
    _ -> die "no answer"
