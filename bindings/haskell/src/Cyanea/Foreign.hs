-- | The functions of @cyanea.h@. Those that can take time are imported as safe, so that other threads go on.
module Cyanea.Foreign where

import Foreign
import Foreign.C

data CBytes
data CCancel
data CConfig
data CError
data CPlan
data CQuery
data CResult
data CScript
data CSelector
data CVerdict

-- | The last argument of a function that can fail.
type Call = Ptr (Ptr CError) -> IO Int32

-- | The last two arguments of a function that makes a handle.
type Make a = Ptr (Ptr a) -> Call

foreign import ccall unsafe cyanea_version :: IO CString

foreign import ccall unsafe cyanea_error_message :: Ptr CError -> IO CString
foreign import ccall unsafe cyanea_error_line :: Ptr CError -> IO Word32
foreign import ccall unsafe cyanea_error_column :: Ptr CError -> IO Word32
foreign import ccall unsafe cyanea_error_free :: Ptr CError -> IO ()

foreign import ccall unsafe cyanea_cancel_new :: IO (Ptr CCancel)
foreign import ccall unsafe cyanea_cancel_request :: Ptr CCancel -> IO ()
foreign import ccall unsafe cyanea_cancel_is_requested :: Ptr CCancel -> IO Int32
foreign import ccall "&" cyanea_cancel_free :: FinalizerPtr CCancel

foreign import ccall unsafe cyanea_config_new :: IO (Ptr CConfig)
foreign import ccall unsafe cyanea_config_set :: Ptr CConfig -> CString -> CString -> Call
foreign import ccall unsafe cyanea_config_add_host_solver :: Ptr CConfig -> CString -> Call
foreign import ccall unsafe cyanea_config_free :: Ptr CConfig -> IO ()

foreign import ccall safe cyanea_query_parse :: CString -> CSize -> Make CQuery
foreign import ccall unsafe cyanea_query_from_features :: Ptr Double -> CSize -> Make CQuery
foreign import ccall safe cyanea_query_text :: Ptr CQuery -> IO CString
foreign import ccall "&" cyanea_query_free :: FinalizerPtr CQuery

foreign import ccall unsafe cyanea_script_new :: IO (Ptr CScript)
foreign import ccall safe cyanea_script_feed :: Ptr CScript -> CString -> CSize -> Call
foreign import ccall safe cyanea_script_finish :: Ptr CScript -> Call
foreign import ccall safe cyanea_script_next :: Ptr CScript -> Make CQuery
foreign import ccall "&" cyanea_script_free :: FinalizerPtr CScript

foreign import ccall safe cyanea_selector_new :: Ptr CConfig -> Make CSelector
foreign import ccall safe cyanea_selector_history_length :: Ptr CSelector -> IO CSize
foreign import ccall safe cyanea_selector_save :: Ptr CSelector -> Make CBytes
foreign import ccall safe cyanea_selector_load :: Ptr CSelector -> CString -> CSize -> Call
foreign import ccall safe cyanea_selector_merge :: Ptr CSelector -> CString -> CSize -> Call
foreign import ccall "&" cyanea_selector_free :: FinalizerPtr CSelector

foreign import ccall unsafe cyanea_bytes_data :: Ptr CBytes -> IO CString
foreign import ccall unsafe cyanea_bytes_length :: Ptr CBytes -> IO CSize
foreign import ccall unsafe cyanea_bytes_free :: Ptr CBytes -> IO ()

foreign import ccall safe cyanea_solve :: Ptr CSelector -> Ptr CQuery -> Double -> Double -> Ptr CCancel -> Make CResult
foreign import ccall safe cyanea_verify ::
  Ptr CSelector -> Ptr CQuery -> CString -> CSize -> Double -> Ptr CCancel -> Make CVerdict

foreign import ccall safe cyanea_plan_new :: Ptr CSelector -> Ptr CQuery -> Double -> Double -> Make CPlan
foreign import ccall unsafe cyanea_plan_length :: Ptr CPlan -> IO CSize
foreign import ccall unsafe cyanea_plan_solver :: Ptr CPlan -> CSize -> IO CString
foreign import ccall unsafe cyanea_plan_seconds :: Ptr CPlan -> CSize -> IO Double
foreign import ccall unsafe cyanea_plan_cost :: Ptr CPlan -> CSize -> IO Double
foreign import ccall safe cyanea_plan_run :: Ptr CPlan -> CSize -> Ptr CCancel -> Make CResult
foreign import ccall safe cyanea_plan_report :: Ptr CPlan -> CSize -> Int32 -> Double -> Double -> Call
foreign import ccall safe cyanea_plan_report_reward :: Ptr CPlan -> CSize -> Int32 -> Double -> Double -> Double -> Call
foreign import ccall "&" cyanea_plan_free :: FinalizerPtr CPlan

foreign import ccall unsafe cyanea_result_outcome :: Ptr CResult -> IO Int32
foreign import ccall unsafe cyanea_result_reason :: Ptr CResult -> IO Int32
foreign import ccall unsafe cyanea_result_text :: Ptr CResult -> IO CString
foreign import ccall unsafe cyanea_result_solver :: Ptr CResult -> IO CString
foreign import ccall unsafe cyanea_result_detail :: Ptr CResult -> IO CString
foreign import ccall unsafe cyanea_result_json :: Ptr CResult -> IO CString
foreign import ccall unsafe cyanea_result_seconds :: Ptr CResult -> IO Double
foreign import ccall unsafe cyanea_result_cost :: Ptr CResult -> IO Double
foreign import ccall unsafe cyanea_result_function_count :: Ptr CResult -> IO CSize
foreign import ccall unsafe cyanea_result_function_name :: Ptr CResult -> CSize -> IO CString
foreign import ccall unsafe cyanea_result_function_body :: Ptr CResult -> CSize -> IO CString
foreign import ccall unsafe cyanea_result_path_length :: Ptr CResult -> IO CSize
foreign import ccall unsafe cyanea_result_path_fact :: Ptr CResult -> CSize -> IO CString
foreign import ccall unsafe cyanea_result_free :: Ptr CResult -> IO ()

foreign import ccall unsafe cyanea_verdict_status :: Ptr CVerdict -> IO Int32
foreign import ccall unsafe cyanea_verdict_detail :: Ptr CVerdict -> IO CString
foreign import ccall unsafe cyanea_verdict_variable_count :: Ptr CVerdict -> IO CSize
foreign import ccall unsafe cyanea_verdict_variable_name :: Ptr CVerdict -> CSize -> IO CString
foreign import ccall unsafe cyanea_verdict_variable_value :: Ptr CVerdict -> CSize -> IO CString
foreign import ccall unsafe cyanea_verdict_free :: Ptr CVerdict -> IO ()
